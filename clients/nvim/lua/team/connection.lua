-- One server for each checkout, with the round as it last stood.
local wording = require("team.wording")

local TIMEOUT = 15000
local DEBOUNCE = 100
-- A round also changes with time alone: a lease runs out, a card stalls.
local REFRESH_EVERY = 30000
-- The server takes no frame over 4 MiB, and JSON makes text longer.
local LARGEST_BUFFER = 3 * 1024 * 1024

local M = { ROWS = 50 }
local Connection = {}
Connection.__index = Connection
local by_root = {}

function M.settings()
  return vim.tbl_extend("keep", vim.g.team or {}, { server = "teamrpc", notices = true })
end

local function root_of(buffer)
  return vim.b[buffer].team_root or vim.fs.root(vim.fn.getcwd(), ".git")
end

local function is_alive(connection)
  return connection and not connection.client:is_stopped() and not connection.client.rpc.is_closing()
end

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

--- Calls `done(error, result)` later.
function Connection:request(method, params, done)
  self.client:request(method, as_object(params), function(failure, result)
    done(without_nulls(failure), without_nulls(result))
  end)
end

--- The result, or nil and the error.
function Connection:fetch(method, params)
  local response = self.client:request_sync(method, as_object(params), TIMEOUT)
    or { err = { message = "the server did not answer" } }
  return without_nulls(response.result), without_nulls(response.err)
end

--- Each action's summary and params, by its name.
function Connection:methods()
  if not self.discovered then
    local methods = {}
    for _, method in ipairs((self:fetch("rpc.discover") or { methods = {} }).methods) do
      local is_plumbing = vim.iter(method.tags or {}):any(function(tag)
        return tag.name == "plumbing"
      end)
      methods[method.name:gsub("^team/", "")] = not is_plumbing and method or nil
    end
    -- These are for agent hosts. Here they would block the plugin or stop its notifications.
    for _, name in ipairs({ "listen", "mode", "wait" }) do
      methods[name] = nil
    end
    self.discovered = next(methods) and methods or nil
  end
  return self.discovered or {}
end

function Connection:refresh()
  self:request("team/round", { limit = M.ROWS }, function(_, round)
    self:request("team/inbox", { limit = 1 }, function(_, inbox)
      self.round, self.unread = round or self.round, inbox and inbox.total or 0
      local data = { root = self.root, round = round }
      vim.api.nvim_exec_autocmds("User", { pattern = "TeamChanged", modeline = false, data = data })
      vim.cmd("redrawstatus!")
    end)
  end)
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
function Connection:announce(mail)
  vim.api.nvim_exec_autocmds("User", { pattern = "TeamMail", modeline = false, data = mail })
  table.insert(self.arrived, mail)
  vim.defer_fn(function()
    local arrived = self.arrived
    self.arrived = {}
    if #arrived > 0 and M.settings().notices then
      local more = #arrived > 1 and ("%d new, the last: "):format(#arrived) or ""
      wording.notify(more .. wording.mail(arrived[#arrived]))
    end
  end, DEBOUNCE)
end

--- Any file may be held, so every buffer is attached; but `K`, tags and completion stay as they were in the others.
local function keep_features_to_yaml(client)
  local supports = client.supports_method
  function client.supports_method(self, method, buffer)
    local is_feature = vim.startswith(method, "textDocument/") and not method:find("/did")
    if is_feature and not vim.api.nvim_buf_get_name(type(buffer) == "number" and buffer or 0):find("%.ya?ml$") then
      return false
    end
    return supports(self, method, buffer)
  end
end

local function start(root)
  local settings = M.settings()
  if vim.fn.executable(settings.server) == 0 then
    return nil
  end
  local self = setmetatable({ root = root, unread = 0, arrived = {}, timer = vim.uv.new_timer() }, Connection)
  local capabilities = vim.lsp.protocol.make_client_capabilities()
  capabilities.experimental = { teamNotifications = true }
  -- The one that every other server speaks, since Neovim warns of a mix in one buffer.
  capabilities.general.positionEncodings = { "utf-16" }
  local id = vim.lsp.start({
    name = "team",
    cmd = { settings.server, "--editor" },
    cmd_cwd = root,
    root_dir = root,
    capabilities = capabilities,
    init_options = settings.member and { identity = settings.member },
    handlers = {
      ["team/changed"] = function()
        self:refresh_soon()
      end,
      ["team/mail"] = function(_, params)
        self:announce(without_nulls(params.mail))
      end,
    },
    on_init = keep_features_to_yaml,
    on_exit = function()
      self.timer:stop()
    end,
  }, {
    attach = false,
    reuse_client = function()
      return false
    end,
  })
  self.client = id and vim.lsp.get_client_by_id(id)
  return self.client and self
end

local function at(root)
  if not is_alive(by_root[root]) then
    by_root[root] = start(root)
  end
  return by_root[root]
end

function M.attach(buffer)
  local name = vim.api.nvim_buf_get_name(buffer)
  local root = vim.bo[buffer].buftype == "" and not name:find("://") and vim.fs.root(buffer, ".git")
  local connection = root and at(root)
  if not connection then
    return
  end
  vim.b[buffer].team_root = root
  if
    name ~= ""
    and vim.fn.isdirectory(name) == 0
    and not vim.bo[buffer].binary
    and vim.fn.getfsize(name) < LARGEST_BUFFER
  then
    vim.lsp.buf_attach_client(buffer, connection.client.id)
    if name:find("/%.agents/[^/]+%.ya?ml$") then
      vim.lsp.inlay_hint.enable(true, { bufnr = buffer })
    end
  end
end

--- The current buffer's connection, if it has been started.
function M.running()
  local connection = by_root[root_of(0) or ""]
  return is_alive(connection) and connection or nil
end

--- The current buffer's connection, started and ready; or nil and why not.
function M.require()
  local root = root_of(0)
  if not root then
    return nil, "not inside a git repository"
  end
  local connection = at(root)
  if not connection then
    return nil, M.settings().server .. " is not installed (put it on PATH, or set `server` in vim.g.team)"
  end
  vim.wait(TIMEOUT, function()
    return connection.client.initialized or not is_alive(connection)
  end, 10)
  if not connection.client.initialized then
    return nil, "the server did not start (see :checkhealth team)"
  end
  return connection
end

return M
