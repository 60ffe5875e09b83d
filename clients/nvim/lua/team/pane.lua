-- A read-only window on some lines, which `q` closes.
local wording = require("team.wording")

local M = {}

function M.buffer(root)
  local buffer = vim.api.nvim_create_buf(false, true)
  vim.b[buffer].team_root = root
  vim.bo[buffer].bufhidden = "wipe"
  vim.bo[buffer].modeline = false
  vim.bo[buffer].undolevels = -1
  vim.keymap.set("n", "q", "<Cmd>quit<CR>", { buffer = buffer, nowait = true, desc = "close" })
  return buffer
end

function M.set_lines(buffer, lines)
  vim.bo[buffer].modifiable = true
  vim.api.nvim_buf_set_lines(buffer, 0, -1, false, lines)
  vim.bo[buffer].modifiable = false
end

function M.fill(buffer, lines)
  M.set_lines(buffer, vim.tbl_map(wording.one_line, lines))
end

--- Returns the window. Options: `keys` for its statusline; `enter`; and `tall`, to take more than half the screen.
function M.show(root, lines, options)
  options = options or {}
  local buffer = M.buffer(root)
  M.fill(buffer, lines)
  local place = { split = "below", win = -1, height = 1, style = "minimal" }
  local window = vim.api.nvim_open_win(buffer, options.enter ~= false, place)
  local own = vim.wo[window][0]
  own.wrap, own.linebreak, own.breakindent = true, true, true
  own.statusline = options.enter == false and " team" or (" %s   q closes"):format(options.keys or "team")
  local most = options.tall and vim.o.lines or math.floor(vim.o.lines / 2)
  vim.api.nvim_win_set_height(window, math.min(vim.api.nvim_win_text_height(window, {}).all + 1, most))
  return window
end

--- Record which cards a buffer shows, and at which rev.
function M.note_revs(buffer, cards)
  vim.b[buffer].team_cards = vim.tbl_map(function(card)
    return { id = card.id, rev = card.rev }
  end, cards)
end

--- By card, the rev at which this tab page shows it. The current window counts before the others.
function M.revs_in_sight(root)
  local revs = {}
  for _, window in ipairs(vim.list_extend(vim.api.nvim_tabpage_list_wins(0), { 0 })) do
    local variables = vim.b[vim.api.nvim_win_get_buf(window)]
    for _, card in ipairs(variables.team_root == root and variables.team_cards or {}) do
      revs[card.id] = card.rev
    end
  end
  return revs
end

return M
