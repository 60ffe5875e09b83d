-- Results in plain words. Whatever members wrote stays text on its own line.
local M = {}

function M.one_line(text)
  return (text:gsub("%c+", " "))
end

--- Show one line, cut to the screen's width, so that arriving mail never stops typing with a prompt.
function M.notify(text)
  local line, room = "team: " .. M.one_line(text), math.max(vim.v.echospace, 40) - 2
  if vim.fn.strdisplaywidth(line) > room then
    line = vim.fn.printf("%." .. room .. "S…", line)
  end
  vim.notify(line, vim.log.levels.INFO)
end

function M.warn(text)
  vim.notify("team: " .. M.one_line(text), vim.log.levels.WARN)
end

local function mail_heading(mail)
  local about = mail.card and " on #" .. mail.card or ""
  return ("[%d] %s from %s%s"):format(mail.id, mail.kind, mail.from or "the board", about)
end

function M.mail(mail)
  return mail_heading(mail) .. ": " .. vim.fn.strcharpart(mail.text, 0, 2000)
end

function M.card(card)
  local lane = card.lane ~= "done" and card.lane or card.landed and "landed" or "done, not landed"
  return ("#%s  %s  (%s%s)"):format(card.id, card.title, lane, card.holder and " · " .. card.holder or "")
end

function M.event(event)
  return vim.trim(
    ("%s %s %s %s"):format(event.by or "", event.kind, event.card and "#" .. event.card or "", event.detail)
  )
end

local function add_text(lines, heading, text)
  table.insert(lines, heading)
  for line in vim.gsplit(text, "\r?\n") do
    table.insert(lines, "    " .. line)
  end
end

function M.block(card)
  local lines = {}
  if card.block then
    add_text(lines, ("blocked (%s):"):format(card.block.kind), card.block.note)
  end
  return lines
end

--- A heading and any warnings, then a line for each file of `team diff --json`.
function M.changes(card, changes)
  local lines = { ("%s  at %s"):format(M.card(card), changes.to:sub(1, 12)), unpack(changes.warnings or {}) }
  for _, file in ipairs(changes.files) do
    local counts = file.added and ("  +%d -%d"):format(file.added, file.removed) or ""
    table.insert(lines, "  " .. vim.fn.strtrans(file.path) .. counts .. (file.note and "  " .. file.note or ""))
  end
  return lines
end

function M.contract(card)
  local lines = {}
  for _, term in ipairs({ "goal", "acceptance", "scope_out", "verify", "plan", "rejected" }) do
    if card.contract and card.contract[term] then
      add_text(lines, term:gsub("_", "-") .. ":", card.contract[term])
    end
  end
  return lines
end

-- These are not listed by name among a card's fields: the first line shows them, or they have a block below.
local SHOWN_ELSEWHERE = { "id", "title", "status", "description" }

--- The names of a card's plain fields: those that `add` takes, and `url`, which only a tracker gives.
local function plain_fields(methods)
  local names = {}
  for _, param in ipairs(methods.add.params) do
    if not vim.list_contains(SHOWN_ELSEWHERE, param.name) then
      table.insert(names, param.name)
    end
  end
  return vim.list_extend(names, { "url" })
end

local function whole_card(methods, card)
  local lines = { M.card(card) }
  for _, field in ipairs(plain_fields(methods)) do
    local value = type(card[field]) == "table" and table.concat(card[field], ", ") or card[field] or ""
    if value ~= "" then
      table.insert(lines, ("%s: %s"):format(field:gsub("_", "-"), value))
    end
  end
  if card.description then
    add_text(lines, "description:", card.description)
  end
  if card.found_in then
    table.insert(lines, "found in: #" .. card.found_in)
  end
  if card.children then
    table.insert(lines, ("children: %d of %d landed"):format(card.children.landed, card.children.total))
  end
  vim.list_extend(lines, M.block(card))
  if card.work and card.work.branch then
    table.insert(lines, "branch: " .. card.work.branch)
  end
  if card.work and card.work.returned then
    add_text(lines, ("returned (%s):"):format(card.work.returned.cause), card.work.returned.text)
  end
  vim.list_extend(lines, M.contract(card))
  for _, note in ipairs(card.notes) do
    add_text(lines, ("note by %s, %s:"):format(note.by or "nobody", note.at), note.text)
  end
  return lines
end

function M.whole_mail(list)
  local lines = {}
  for _, mail in ipairs(list) do
    add_text(lines, ("%s to %s, %s"):format(mail_heading(mail), mail.to, mail.at), mail.text)
  end
  return lines
end

--- The lines of a reading method's result.
function M.page(methods, name, result)
  if name == "show" then
    local lines = whole_card(methods, result.card)
    for _, each in ipairs(result.ancestors) do
      add_text(lines, "part of:", ("#%s %s\n%s"):format(each.id, each.title, each.description or ""))
    end
    for _, each in ipairs(result.tree) do
      table.insert(lines, ("  "):rep(each.depth) .. M.card(each))
    end
    return lines
  end
  local lines = result.role and { ("%s (%s); next: %s"):format(result.name or "nobody", result.role, result.next) }
    or {}
  vim.list_extend(lines, vim.tbl_map(M.card, result.cards or {}))
  for _, event in ipairs(result.events or {}) do
    table.insert(lines, event.at .. "  " .. M.event(event))
  end
  for _, hold in ipairs(result.paths or {}) do
    table.insert(lines, hold.path .. "  held by " .. hold.holder)
  end
  vim.list_extend(lines, M.whole_mail(result.mail or {}))
  if result.cursor then
    table.insert(lines, ("for more, add: cursor '%s'"):format(result.cursor))
  end
  return #lines > 0 and lines or { "nothing" }
end

--- The one line for an action's result.
function M.outcome(name, result)
  local said = result.card and M.card(result.card)
    or result.summary
    or result.answer and M.mail(result.answer)
    or result.mail and ("[%d] to %s"):format(result.mail.id, result.mail.to)
    or result.member and result.member.name
    or result.paths and vim.iter(result.paths):fold(nil, function(before, hold)
      return (before and before .. ", " or "") .. hold.path
    end)
    or "done"
  return name .. ": " .. said
end

return M
