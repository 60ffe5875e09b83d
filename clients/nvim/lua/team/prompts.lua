-- Asking the user for one field of a method.
local pane = require("team.pane")
local wording = require("team.wording")

local M = {}

local function ids(list)
  return vim.tbl_map(function(each)
    return tostring(each.id)
  end, list)
end

--- For a move, only the cards that it can be made with.
local function cards(connection, method, typed)
  local found = {}
  for _, lane in ipairs(method.action == "reopen" and { "done", "dropped" } or { false }) do
    local page = connection:fetch("team/list", { text = typed ~= "" and typed or nil, lane = lane or nil, limit = 200 })
    vim.list_extend(found, page and page.cards or {})
  end
  local moves = method.is_move and connection:moves(ids(found))
  return vim.tbl_filter(function(card)
    return not moves or vim.list_contains(moves[card.id] or {}, method.action)
  end, found)
end

--- The values that a param can take, or nil for free text; and their labels, by value.
function M.choices(connection, method, param, typed)
  local name, labels = param.name, {}
  if vim.list_contains({ "card", "blocked_by", "parent", "on" }, name) then
    local found = cards(connection, name == "card" and method or {}, typed)
    for _, card in ipairs(found) do
      labels[card.id] = wording.card(card)
    end
    return ids(found), labels
  elseif name == "re" or name == "ids" then
    local found = vim.tbl_filter(function(mail)
      return name == "ids" or mail.kind == "ask"
    end, (connection:fetch("team/inbox") or { mail = {} }).mail)
    for _, mail in ipairs(found) do
      labels[tostring(mail.id)] = wording.mail(mail)
    end
    return ids(found), labels
  elseif vim.list_contains({ "to", "holder", "member", "assignee" }, name) then
    local names = {}
    for _, agent in ipairs((connection:fetch("team/glance", { limit = 200 }) or { agents = {} }).agents) do
      table.insert(names, agent.name)
      labels[agent.name] = ("%s  (%s)"):format(agent.name, agent.state)
    end
    return names, labels
  end
  return param.schema.enum, labels
end

--- Calls `given(text, was_chosen)` unless the user backs out. Options: the `text` to start with; `about`, lines that
--- stay in sight meanwhile, such as a question; and `keep`, which gets what was typed even if Esc ends the prompt.
function M.ask(connection, method, param, options, given)
  local prompt = ("%s (%s): "):format(param.name, param.description)
  local choices, labels = M.choices(connection, method, param, "")
  if choices and #choices > 0 and param.name ~= "blocked_by" then
    local function format_item(choice)
      return wording.one_line(labels[choice] or choice)
    end
    return vim.ui.select(choices, { prompt = prompt, format_item = format_item }, function(choice)
      return choice and given(choice, true)
    end)
  end
  local window = options.about and pane.show(connection.root, options.about, { enter = false, tall = true })
  vim.cmd.redraw()
  -- After Esc, `vim.ui.input` gives no text, so it is read from the command line as that closes.
  local leaving = vim.api.nvim_create_autocmd("CmdlineLeave", {
    pattern = "@",
    callback = function()
      if options.keep then
        options.keep(vim.fn.getcmdline())
      end
    end,
  })
  vim.ui.input({ prompt = prompt, default = options.text }, function(text)
    vim.api.nvim_del_autocmd(leaving)
    if window and vim.api.nvim_win_is_valid(window) then
      vim.api.nvim_win_close(window, true)
    end
    vim.cmd.redraw()
    return text and (text ~= "" or not param.required) and given(text)
  end)
end

return M
