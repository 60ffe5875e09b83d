-- The live round buffer, and the keys on its rows.
local actions = require("team.actions")
local connections = require("team.connection")
local pane = require("team.pane")
local remedies = require("team.remedies")
local round_rows = require("team.round_rows")
local wording = require("team.wording")

local M = {}
local namespace = vim.api.nvim_create_namespace("team")

local KEYS = {
  { "K", "show" },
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

local function act(name, row)
  local connection, trouble = connections.require()
  if not connection then
    return wording.warn(trouble)
  elseif name == "show" and row.whole_mail then
    return pane.show(connection.root, wording.whole_mail({ row.whole_mail }))
  end
  local known = { card = row.card, re = row.mail, ids = row.mail, to = name == "send" and row.member or nil }
  if name == row.action then
    known = vim.tbl_extend("force", known, row.params or {})
  end
  known.rev = nil -- Without it, approving shows the contract first.
  local params = {}
  for _, param in ipairs(connection:methods()[name].params) do
    params[param.name] = known[param.name]
  end
  actions.run(connection, name, params)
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

function M.open(connection)
  local name = "team://" .. connection.root
  for _, window in ipairs(vim.api.nvim_list_wins()) do
    if vim.api.nvim_buf_get_name(vim.api.nvim_win_get_buf(window)) == name then
      return vim.api.nvim_set_current_win(window)
    end
  end
  local round, failure = connection:fetch("team/round", { limit = connections.ROWS })
  if not round then
    return remedies.show_refusal(connection:methods(), failure)
  end
  local buffer, rows = pane.buffer(connection.root), round_rows(round, connection:methods())
  vim.api.nvim_buf_set_name(buffer, name)
  draw(buffer, rows)
  vim.api.nvim_open_win(buffer, true, { split = "below", win = -1, style = "minimal" })
  vim.wo[0][0].wrap, vim.wo[0][0].cursorline = false, true
  vim.wo[0][0].statusline = " <CR> act   K show   a assign   r reclaim   m mail   g? all keys   q close"

  local function map(key, description, run)
    vim.keymap.set("n", key, function()
      run(rows[vim.fn.line(".")])
    end, { buffer = buffer, nowait = true, desc = description })
  end
  local help = { "<CR>  the action that the row names" }
  for _, binding in ipairs(KEYS) do
    local key, action = unpack(binding)
    table.insert(help, ("%-5s %-8s %s"):format(key, action, connection:methods()[action].summary))
    map(key, action, function(row)
      act(action, row)
    end)
  end
  map("<CR>", "the row's action", function(row)
    if row.action or row.card or row.whole_mail then
      act(row.action or "show", row)
    end
  end)
  map("g?", "all keys", function()
    pane.show(connection.root, help)
  end)
  vim.bo[buffer].filetype = "team"

  vim.api.nvim_create_autocmd("User", {
    pattern = "TeamChanged",
    callback = function(event)
      if not vim.api.nvim_buf_is_valid(buffer) then
        return true
      elseif event.data.root == connection.root and event.data.round then
        local old = rows
        rows = round_rows(event.data.round, connection:methods())
        redraw(buffer, old, rows)
      end
    end,
  })
end

return M
