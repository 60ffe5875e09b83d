if vim.g.loaded_team or vim.fn.has("nvim-0.11") == 0 then
  return
end
vim.g.loaded_team = true

vim.api.nvim_create_user_command("Team", function(command)
  require("team.command").run(command.args)
end, {
  nargs = "*",
  desc = "The team's round, or any of its actions",
  complete = function(typed, line, cursor)
    return require("team.command").complete(typed, line:sub(1, cursor))
  end,
})

local events = vim.api.nvim_create_augroup("team", {})

vim.api.nvim_create_autocmd("DirChanged", {
  group = events,
  callback = function()
    require("team.servers").follow_folder()
  end,
})

vim.api.nvim_create_autocmd({ "BufReadPost", "BufNewFile", "BufFilePost", "VimEnter" }, {
  group = events,
  callback = function(event)
    require("team.servers").attach(event.buf)
  end,
})

for group, link in pairs({
  TeamHeading = "Title",
  TeamDim = "Comment",
  TeamGood = "DiagnosticOk",
  TeamWarn = "DiagnosticWarn",
  TeamBad = "DiagnosticError",
  TeamSignature = "DiagnosticInfo",
}) do
  vim.api.nvim_set_hl(0, group, { link = link, default = true })
end
