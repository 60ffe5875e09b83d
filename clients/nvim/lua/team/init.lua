local M = {}

--- A statusline part, such as `team: 2 need you · 1 unread`. It is empty where there is no team.
function M.statusline()
  local connection = require("team.connection").running()
  local round = connection and connection.round
  if not round then
    return ""
  end
  local parts, needs = {}, round.counts.needs_you
  if needs > 0 then
    table.insert(parts, ("%d %s you"):format(needs, needs == 1 and "needs" or "need"))
  end
  if connection.unread > 0 then
    table.insert(parts, connection.unread .. " unread")
  end
  return "team: " .. (#parts > 0 and table.concat(parts, " · ") or round.counts.execute .. " in execute")
end

return M
