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

function M.fill(buffer, lines)
  vim.bo[buffer].modifiable = true
  vim.api.nvim_buf_set_lines(buffer, 0, -1, false, vim.tbl_map(wording.one_line, lines))
  vim.bo[buffer].modifiable = false
end

function M.show(root, lines, keys)
  local buffer = M.buffer(root)
  M.fill(buffer, lines)
  local height = math.min(#lines + 1, math.floor(vim.o.lines / 2))
  vim.api.nvim_open_win(buffer, true, { split = "below", win = -1, height = height, style = "minimal" })
  vim.wo[0][0].statusline = (" %s   q closes"):format(keys or "team")
end

return M
