-- The calls to one server, and the round as it last stood.
local wording = require("team.wording")

local TIMEOUT = 15000
local ROWS = 50
local DEBOUNCE = 100
-- A round also changes with time alone: a lease runs out, a card stalls.
local REFRESH_EVERY = 30000
local STOPPED = { message = "the server has stopped; :Team starts it again" }
local SILENT = { message = "the server did not answer" }

local Connection = { TIMEOUT = TIMEOUT }
Connection.__index = Connection

--- Turn JSON's nulls into nil. They arrive as vim.NIL, which a condition takes for true.
local function without_nulls(value)
  if type(value) == "table" then
    for key, each in pairs(value) do
      value[key] = without_nulls(each)
    end
  end
  if value ~= vim.NIL then
    return value
  end
end

local function as_object(params)
  return next(params or {}) and params or vim.empty_dict()
end

function Connection.new(root)
  return setmetatable({ root = root, unread = 0, arrived = {}, pending = {}, timer = vim.uv.new_timer() }, Connection)
end

function Connection:is_alive()
  return not self.client:is_stopped() and not self.client.rpc.is_closing()
end

--- Calls `done(error, result)` later, and only once, even if the server dies or hangs.
function Connection:request(method, params, done)
  local function settle(failure, result)
    if self.pending[done] then
      self.pending[done] = nil
      done(without_nulls(failure), without_nulls(result))
    end
  end
  self.pending[done] = settle
  if not self:is_alive() or not self.client:request(method, as_object(params), settle) then
    settle(STOPPED)
  elseif not params.wait then
    vim.defer_fn(function()
      settle(SILENT)
    end, TIMEOUT)
  end
end

--- The result, or nil and the error.
function Connection:fetch(method, params)
  local response = self.client:request_sync(method, as_object(params), TIMEOUT) or { err = SILENT }
  return without_nulls(response.result), without_nulls(response.err)
end

--- Each action's summary and params, by its name. `takes` has its params by name, and a move is what takes a rev.
function Connection:methods()
  if not self.discovered then
    local methods = {}
    for _, method in ipairs((self:fetch("rpc.discover") or { methods = {} }).methods) do
      local is_plumbing = vim.iter(method.tags or {}):any(function(tag)
        return tag.name == "plumbing"
      end)
      method.action, method.takes = method.name:gsub("^team/", ""), {}
      for _, param in ipairs(method.params) do
        method.takes[param.name] = true
      end
      method.is_move = method.takes.rev
      methods[method.action] = not is_plumbing and method or nil
    end
    -- These are for agent hosts. Here they would block the plugin or stop its notifications.
    for _, name in ipairs({ "listen", "mode", "wait" }) do
      methods[name] = nil
    end
    self.discovered = next(methods) and methods or nil
  end
  return self.discovered or {}
end

--- By card, the actions that this user may take now.
function Connection:moves(cards)
  return (self:fetch("team/moves", { cards = cards }) or { moves = {} }).moves
end

--- A round that could not be read again is not kept, since it would pass for the present one.
function Connection:publish(round, failure)
  self.round, self.trouble = round, failure
  local data = { root = self.root, round = round, trouble = failure }
  vim.api.nvim_exec_autocmds("User", { pattern = "TeamChanged", modeline = false, data = data })
  vim.cmd("redrawstatus!")
end

--- Read the round, and add to it the `moves` of its cards and the `queue` of those that have not landed.
function Connection:refresh()
  self:request("team/round", { limit = ROWS }, function(failure, round)
    if not round then
      return self:publish(nil, failure)
    end
    local cards = {}
    for _, row in ipairs(vim.iter({ round.needs_you, unpack(vim.tbl_values(round.lanes)) }):flatten():totable()) do
      cards[#cards + 1] = row.card or row.id
    end
    local calls = { moves = { cards = cards }, queue = { limit = ROWS }, inbox = { limit = 1 } }
    local results, left = {}, vim.tbl_count(calls)
    for name, params in pairs(calls) do
      self:request("team/" .. name, params, function(own_failure, result)
        results[name], failure, left = result, failure or own_failure, left - 1
        if left == 0 and failure then
          self:publish(nil, failure)
        elseif left == 0 then
          round.moves, round.queue, self.unread = results.moves.moves, results.queue, results.inbox.total
          self:publish(round)
        end
      end)
    end
  end)
end

--- This ends with a round, or with trouble.
function Connection:refresh_now()
  self.round, self.trouble = nil, nil
  self:refresh()
  if not vim.wait(3 * TIMEOUT, function()
    return self.round ~= nil or self.trouble ~= nil
  end, 5) then
    self:publish(nil, SILENT)
  end
end

function Connection:stopped()
  self.timer:stop()
  for _, settle in ipairs(vim.tbl_values(self.pending)) do
    settle(STOPPED)
  end
  if self.round or self.trouble then
    self:publish(nil, STOPPED)
  end
end

function Connection:refresh_soon()
  local due_in = self.timer:is_active() and self.timer:get_due_in() or math.huge
  if due_in > DEBOUNCE then
    self.timer:start(
      DEBOUNCE,
      REFRESH_EVERY,
      vim.schedule_wrap(function()
        self:refresh()
      end)
    )
  end
end

--- A burst of mail makes one notice.
function Connection:announce(mail, shows)
  mail = without_nulls(mail)
  vim.api.nvim_exec_autocmds("User", { pattern = "TeamMail", modeline = false, data = mail })
  table.insert(self.arrived, mail)
  vim.defer_fn(function()
    local arrived = self.arrived
    self.arrived = {}
    if #arrived > 0 and shows then
      local more = #arrived > 1 and ("%d new, the last: "):format(#arrived) or ""
      wording.notify(more .. wording.mail(arrived[#arrived]))
    end
  end, DEBOUNCE)
end

return Connection
