-- One server for each checkout, started when it is first needed.
local Connection = require("team.connection")

-- The server takes no frame over 4 MiB, and JSON makes text longer.
local LARGEST_BUFFER = 3 * 1024 * 1024

local M = {}
local by_root = {}

function M.settings()
  return vim.tbl_extend("keep", vim.g.team or {}, { server = "teamrpc", notices = true })
end

--- The plugin's own windows stay with their repository. Anywhere else, it is the working folder's, as in the shell,
--- and only outside any repository the file's.
local function root_of(buffer)
  return vim.b[buffer].team_root or vim.fs.root(vim.fn.getcwd(), ".git") or vim.b[buffer].team_file_root
end

local function is_alive(connection)
  return connection and connection:is_alive()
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
  local self = Connection.new(root)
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
        self:announce(params.mail, M.settings().notices)
      end,
    },
    on_init = keep_features_to_yaml,
    on_exit = vim.schedule_wrap(function()
      self:stopped()
    end),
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
    local old = by_root[root]
    by_root[root] = start(root)
    for _, buffer in ipairs(old and vim.api.nvim_list_bufs() or {}) do
      if by_root[root] and vim.b[buffer].team_attached == root then
        vim.lsp.buf_attach_client(buffer, by_root[root].client.id)
      end
    end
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
  vim.b[buffer].team_file_root = root
  if
    name ~= ""
    and vim.fn.isdirectory(name) == 0
    and not vim.bo[buffer].binary
    and vim.fn.getfsize(name) < LARGEST_BUFFER
  then
    vim.b[buffer].team_attached = root
    vim.lsp.buf_attach_client(buffer, connection.client.id)
    if name:find("/%.agents/[^/]+%.ya?ml$") then
      vim.lsp.inlay_hint.enable(true, { bufnr = buffer })
    end
  end
end

--- A buffer's connection, if it has been started, though it may have stopped since.
function M.current(buffer)
  return by_root[root_of(buffer or 0) or ""]
end

--- Start the working folder's server, so that the statusline follows a `:cd`.
function M.follow_folder()
  local root = vim.fs.root(vim.fn.getcwd(), ".git")
  return root and at(root)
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
  vim.wait(Connection.TIMEOUT, function()
    return connection.client.initialized or not is_alive(connection)
  end, 10)
  if not connection.client.initialized then
    return nil, "the server did not start (see :checkhealth team)"
  end
  return connection
end

return M
