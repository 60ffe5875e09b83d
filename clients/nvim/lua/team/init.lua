local M = {}

--- A statusline part, such as `team: 2 need you · 1 unread`. It is empty where there is no team.
function M.statusline()
  local connection = require("team.servers").current()
  local round = connection and connection.round
  if not round then
    return connection and connection.trouble and "team: no board" or ""
  end
  local parts, needs = {}, round.counts.needs_you
  if needs > 0 then
    table.insert(parts, ("%d %s you"):format(needs, needs == 1 and "needs" or "need"))
  end
  if connection.unread > 0 then
    table.insert(parts, connection.unread .. " unread")
  end
  if round.warnings then
    table.insert(parts, #round.warnings == 1 and "1 warning" or #round.warnings .. " warnings")
  end
  return "team: " .. (#parts > 0 and table.concat(parts, " · ") or round.counts.execute .. " in execute")
end

return M
