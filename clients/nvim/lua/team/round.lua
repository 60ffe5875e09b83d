-- The live round buffer, and the keys on its rows.
local actions = require("team.actions")
local servers = require("team.servers")
local pane = require("team.pane")
local remedies = require("team.remedies")
local round_rows = require("team.round_rows")
local shell = require("team.shell")
local wording = require("team.wording")

local M = {}
local namespace = vim.api.nvim_create_namespace("team")

local KEYS = {
  { "K", "show" },
  { "d", "diff" },
  { "a", "assign" },
  { "c", "claim" },
  { "o", "offer" },
  { "r", "reclaim" },
  { "A", "approve" },
  { "X", "reject" },
  { "R", "review" },
  { "u", "unblock" },
  { "i", "note" },
  { "m", "send" },
  { "s", "answer" },
  { "x", "ack" },
  { "+", "add" },
}

-- Unblocking needs no note, but the holder is waiting to hear what was decided.
local ALSO_ASKED = { unblock = { "note" } }

--- The whole of a row's mail, or of its text.
local function read(connection, row)
  if not row.mail then
    return pane.show(connection.root, vim.split(row.text, "\r?\n"))
  end
  local found, failure = connection:fetch("team/message", { id = row.mail })
  if not found then
    return remedies.show_refusal(connection:methods(), failure)
  end
  pane.show(connection.root, wording.whole_mail({ found.mail }))
end

local function act(name, row)
  local connection, trouble = servers.require()
  if not connection then
    return wording.warn(trouble)
  elseif not name then
    return shell.open(connection, row.remedy.command)
  elseif name == "show" and (row.mail or row.text and not row.card) then
    return read(connection, row)
  elseif name == "diff" then
    return require("team.command").run("diff " .. (row.card or ""))
  end
  local remedy = row.remedy and row.remedy.method == name and row.remedy or {}
  local own = { card = row.card, re = row.mail, ids = row.mail, to = name == "send" and row.member or nil }
  local known = vim.tbl_extend("force", own, remedy.params or {})
  known.rev = name ~= "approve" and row.rev or nil -- Without one, approving shows the contract first.
  local params = {}
  for _, param in ipairs(connection:methods()[name].params) do
    params[param.name] = known[param.name]
  end
  actions.run(connection, name, params, { fill = remedy.fill or ALSO_ASKED[name] })
end

--- The keys that can work on a row.
local function help(connection, row)
  local methods, moves = connection:methods(), row.card and connection:moves({ row.card })[row.card]
  local lines = { "<CR>  the action that the row names" }
  for _, binding in ipairs(KEYS) do
    local key, action = unpack(binding)
    local method = methods[action] or { summary = "A card's changes, side by side." }
    if not (moves and method.is_move) or vim.list_contains(moves, action) then
      table.insert(lines, ("%-5s %-8s %s"):format(key, action, method.summary))
    end
  end
  return lines
end

local function draw(buffer, rows)
  local lines, marks = {}, {}
  for index, row in ipairs(rows) do
    local line = ""
    for _, part in ipairs(row.parts) do
      local start = #line
      line = line .. wording.one_line(part[1])
      table.insert(marks, { index - 1, start, { end_col = #line, hl_group = part[2] } })
    end
    lines[index] = line
  end
  vim.api.nvim_buf_clear_namespace(buffer, namespace, 0, -1)
  pane.fill(buffer, lines)
  local cards = {}
  for _, row in ipairs(rows) do
    cards[#cards + 1] = row.rev and { id = row.card, rev = row.rev }
  end
  pane.note_revs(buffer, cards)
  for _, mark in ipairs(marks) do
    vim.api.nvim_buf_set_extmark(buffer, namespace, unpack(mark))
  end
end

--- The cursor stays on its row as others come and go, so that a key never lands on a card that slid under it.
local function redraw(buffer, old, new)
  local keys = {}
  for _, window in ipairs(vim.fn.win_findbuf(buffer)) do
    keys[window] = (old[vim.api.nvim_win_get_cursor(window)[1]] or {}).key
  end
  draw(buffer, new)
  for window, key in pairs(keys) do
    local line = vim.api.nvim_win_get_cursor(window)[1]
    while new[line].key do
      line = line - 1
    end
    for index, row in ipairs(new) do
      line = row.key == key and index or line
    end
    vim.api.nvim_win_set_cursor(window, { line, 0 })
  end
end

local function rows_of(connection)
  if connection.round then
    return round_rows(connection.round, connection:methods())
  end
  local said = remedies.refusal(connection.discovered or {}, connection.trouble)
  return { { text = said, parts = { { "team: " .. said, "TeamBad" } } } }
end

--- Draw each new round. A command that is being typed is about what is on the screen, so that waits for its end.
local function follow(buffer, root, update)
  local function when_free()
    if not vim.api.nvim_buf_is_valid(buffer) then
      return
    elseif vim.fn.getcmdtype() ~= ":" then
      return update()
    end
    vim.defer_fn(when_free, 200)
  end
  vim.api.nvim_create_autocmd("User", {
    pattern = "TeamChanged",
    callback = function(event)
      if event.data.root == root then
        when_free()
      end
      return not vim.api.nvim_buf_is_valid(buffer)
    end,
  })
end

function M.open(connection)
  local root = connection.root
  local name = "team://" .. root
  connection:refresh_now()
  for _, window in ipairs(vim.api.nvim_list_wins()) do
    if vim.api.nvim_buf_get_name(vim.api.nvim_win_get_buf(window)) == name then
      return vim.api.nvim_set_current_win(window)
    end
  end
  local buffer, rows = pane.buffer(root), rows_of(connection)
  vim.api.nvim_buf_set_name(buffer, name)
  draw(buffer, rows)
  vim.api.nvim_open_win(buffer, true, { split = "below", win = -1, style = "minimal" })
  vim.wo[0][0].wrap, vim.wo[0][0].cursorline = false, true
  vim.wo[0][0].statusline = " <CR> act   K show   d diff   m mail   g? keys for this row   q close"

  local function map(key, description, run)
    vim.keymap.set("n", key, function()
      run(rows[vim.fn.line(".")])
    end, { buffer = buffer, nowait = true, desc = description })
  end
  for _, binding in ipairs(KEYS) do
    local key, action = unpack(binding)
    map(key, action, function(row)
      act(action, row)
    end)
  end
  map("<CR>", "the row's action", function(row)
    if row.remedy then
      act(row.remedy.method, row)
    elseif row.card or row.mail or row.text then
      act("show", row)
    end
  end)
  map("g?", "the keys for this row", function(row)
    pane.show(root, help(servers.current(), row))
  end)
  vim.bo[buffer].filetype = "team"

  follow(buffer, root, function()
    local latest = servers.current(buffer)
    if latest.round or latest.trouble then
      local old = rows
      rows = rows_of(latest)
      redraw(buffer, old, rows)
    end
  end)
end

return M
