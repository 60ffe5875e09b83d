-- A card's changes in a tab page of their own: the list of files, over the two sides of one file in diff mode.
local actions = require("team.actions")
local servers = require("team.servers")
local pane = require("team.pane")
local remedies = require("team.remedies")
local shell = require("team.shell")
local wording = require("team.wording")

local M = {}
local MOST_QUOTED = 100
local LIST_HEIGHT = 10

--- `cat-file blob` gives the bytes as they are stored, so no configured filter or textconv runs.
local function blob_lines(root, blob)
  local done = vim.system({ "git", "cat-file", "blob", blob }, { cwd = root }):wait()
  return done.code == 0 and vim.split(done.stdout:gsub("\n$", ""), "\n")
    or { "git cannot read this: " .. wording.one_line(done.stderr) }
end

local function quote_of_selection(file, side)
  local first, last = math.min(vim.fn.line("v"), vim.fn.line(".")), math.max(vim.fn.line("v"), vim.fn.line("."))
  local place = ("%s:%d%s"):format(vim.fn.strtrans(file.path), first, last > first and "-" .. last or "")
  local lines = { side == "old" and place .. ", before the change" or place }
  for _, line in ipairs(vim.fn.getline(first, math.min(last, first + MOST_QUOTED - 1))) do
    -- `strtrans` spells control characters and bytes that are not UTF-8, which the board would refuse.
    local parts = vim.tbl_map(vim.fn.strtrans, vim.split(line, "\t"))
    table.insert(lines, "> " .. vim.fn.strcharpart(table.concat(parts, "\t"), 0, 500))
  end
  if last - first >= MOST_QUOTED then
    table.insert(lines, ("and %d more lines"):format(last - first + 1 - MOST_QUOTED))
  end
  return table.concat(lines, "\n")
end

--- Before the work is submitted, a rejection would be of the contract, so the holder is mailed instead.
local function is_submitted(card)
  return card.lane == "review" or card.lane == "done"
end

local function reject(card, quote)
  local connection, trouble = servers.require()
  if not connection then
    return wording.warn(trouble)
  elseif is_submitted(card) then
    return actions.run(connection, "reject", { card = card.id, rev = card.rev }, { quote = quote })
  end
  actions.run(connection, "send", { card = card.id, to = card.holder }, { quote = quote })
end

local View = {}
View.__index = View

--- A buffer with the keys that work everywhere in the view.
function View:buffer()
  local buffer = pane.buffer(self.root)
  pane.note_revs(buffer, { self.card })
  for key, run in pairs({
    ["]f"] = function()
      self:show(self.index + 1)
    end,
    ["[f"] = function()
      self:show(self.index - 1)
    end,
    X = function()
      reject(self.card)
    end,
    q = "<Cmd>tabclose<CR>",
  }) do
    vim.keymap.set("n", key, run, { buffer = buffer, nowait = true })
  end
  return buffer
end

function View:show_side(file, side)
  local buffer, window, blob = self:buffer(), self.windows[side], file[side]
  local is_summary = side == "new" and not (file.old or file.new)
  pane.set_lines(buffer, blob and blob_lines(self.root, blob) or { is_summary and file.note or nil })
  -- Only the colours: a filetype would start plugins and language servers on a card's unreviewed code.
  vim.bo[buffer].syntax = blob and vim.filetype.match({ filename = file.path, buf = buffer }) or ""
  vim.keymap.set("x", "X", function()
    local quote = blob and quote_of_selection(file, side)
    vim.cmd("normal! \27")
    reject(self.card, quote)
  end, { buffer = buffer, nowait = true, desc = "reject, quoting these lines" })
  vim.api.nvim_win_set_buf(window, buffer)
  vim.wo[window][0].number = true
  vim.wo[window][0].statusline = (" %s  %s"):format(side, (vim.fn.strtrans(file.path):gsub("%%", "%%%%")))
  vim.api.nvim_win_call(window, vim.cmd.diffthis)
end

function View:show(index)
  if self.files[index] and vim.iter(vim.tbl_values(self.windows)):all(vim.api.nvim_win_is_valid) then
    self.index = index
    vim.cmd("diffoff!")
    self:show_side(self.files[index], "old")
    self:show_side(self.files[index], "new")
    vim.api.nvim_win_set_cursor(self.windows.list, { self.heading + index, 0 })
  end
end

function M.open(connection, id)
  -- The card is read first, so that its rev is never newer than the work that is shown.
  local shown, failure = connection:fetch("team/card", { card = id })
  if not shown then
    return remedies.show_refusal(connection:methods(), failure)
  end
  local changes, trouble = shell.json(connection, { "diff", "--card=" .. shown.card.id, "--stat" })
  if not changes or #changes.files == 0 then
    return wording.warn(trouble or changes.note)
  end
  local lines = wording.changes(shown.card, changes)
  local self = setmetatable({ root = connection.root, card = shown.card, files = changes.files }, View)
  local list = self:buffer()
  pane.fill(list, lines)
  vim.cmd("tab sbuffer " .. list)
  self.heading, self.windows = #lines - #self.files, { list = vim.api.nvim_get_current_win() }
  vim.wo[0][0].cursorline, vim.wo[0][0].winfixheight = true, true
  local x = is_submitted(self.card) and "reject" or "mail the holder"
  vim.wo[0][0].statusline = (" <CR> open   ]f [f next, previous   X %s (quotes a selection)   q close"):format(x)
  vim.keymap.set("n", "<CR>", function()
    self:show(vim.fn.line(".") - self.heading)
  end, { buffer = list, nowait = true, desc = "open this file" })
  self.windows.old = vim.api.nvim_open_win(self:buffer(), true, { split = "below" })
  self.windows.new = vim.api.nvim_open_win(self:buffer(), true, { split = "right" })
  vim.api.nvim_win_set_height(self.windows.list, math.min(#lines, LIST_HEIGHT))
  self:show(1)
end

return M
