-- What only the `team` command does: landing, running a verify command, and finding a card's changes.
local servers = require("team.servers")
local wording = require("team.wording")

local M = {}

local function team(words)
  local settings = servers.settings()
  local program = vim.fs.joinpath(vim.fs.dirname(vim.fn.exepath(settings.server)), "team")
  return { program, unpack(words) }, settings.member and { TEAM_ID = settings.member }
end

local function terminal(connection, command, env)
  vim.cmd("botright new")
  vim.b.team_root = connection.root
  return vim.fn.jobstart(command, { term = true, cwd = connection.root, env = env })
end

function M.run(connection, words)
  terminal(connection, team(words))
end

function M.act(connection, name, params)
  local words = { name }
  for field, value in pairs(params) do
    table.insert(words, "--" .. field .. (value == true and "" or "=" .. value))
  end
  M.run(connection, words)
end

--- Run a `team` command that has no option and nothing to fill in. Any other is only typed, for the user to enter.
function M.open(connection, command)
  if command:gsub(" %w[%w_.-]*", "") == "team" then
    return M.run(connection, vim.list_slice(vim.split(command, " "), 2))
  end
  local _, env = team({})
  vim.fn.chansend(terminal(connection, { vim.o.shell }, env), wording.one_line(command))
  vim.cmd.startinsert()
end

--- The document that `team … --json` prints; or nil and what went wrong.
function M.json(connection, words)
  local command, env = team(vim.list_extend({ unpack(words) }, { "--json" }))
  local done = vim.system(command, { cwd = connection.root, env = env }):wait()
  if done.stdout == "" then
    return nil, done.stderr
  end
  local document = vim.json.decode(done.stdout, { luanil = { object = true } })
  if document.error then
    return nil, ("%s (%s)"):format(document.error.message, document.error.repair)
  end
  return document
end

return M
