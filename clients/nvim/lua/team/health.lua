local servers = require("team.servers")

local M = {}

function M.check()
  vim.health.start("team")
  if vim.fn.has("nvim-0.11") == 0 then
    return vim.health.error("the plugin needs Neovim 0.11 or later")
  end
  local connection, trouble = servers.require()
  if not connection then
    return vim.health.error(trouble, "the server's stderr is in " .. vim.lsp.log.get_filename())
  end
  local server = vim.fn.exepath(servers.settings().server)
  vim.health.ok(("%s %s serves %s"):format(server, connection.client.server_info.version, connection.root))
  local me, failure = connection:fetch("team/me")
  if not me then
    return vim.health.error(failure.message, failure.data and failure.data.repair)
  end
  local has_team = vim.wait(3000, function()
    return connection.round ~= nil
  end)
  if not has_team then
    return vim.health.warn("this checkout has no team", "run `team init`")
  end
  vim.health.ok(("you are %s, in the team %s"):format(me.name or servers.settings().member, me.project))
  for _, warning in ipairs(me.warnings or {}) do
    vim.health.warn(warning)
  end
end

return M
