-- Calling any method, after asking for what it still needs. The server's own description says what that is.
local pane = require("team.pane")
local prompts = require("team.prompts")
local remedies = require("team.remedies")
local shell = require("team.shell")
local wording = require("team.wording")
local words = require("team.words")

local M = {}

-- By action and what it is aimed at, what Esc, a refusal or a lost answer left: the typed `texts`, and the `key`
-- and `rev` of the next try, so that the action is carried out only once.
local drafts = {}

local function aim(connection, name, params)
  return vim.json.encode({ connection.root, name, tostring(params.card or params.re or params.to) })
end

local function new_key()
  return vim.fn.sha256(vim.text.hexencode(assert(vim.uv.random(16)))):sub(1, 32)
end

local function report(connection, name, result)
  local methods = connection:methods()
  local warnings = remedies.warnings(methods, result)
  if result.next_step then
    result.next = remedies.spell(methods, { result.next_step })
  end
  if methods[name].tags[1].name == "reads" then
    pane.show(connection.root, vim.list_extend(wording.page(methods, name, result), warnings))
    return pane.note_revs(0, result.cards or { result.card })
  end
  connection:refresh_soon()
  if result.paths_held and #result.paths_held > 0 then
    local let_go = remedies.spell(methods, { { method = "unhold", fill = { "paths" } } })
    table.insert(
      warnings,
      ("%s still holds %s (%s)"):format(result.former_holder, table.concat(result.paths_held, ", "), let_go)
    )
  end
  if #warnings > 0 then
    wording.warn(wording.outcome(name, result) .. "; " .. table.concat(warnings, "; "))
  else
    wording.notify(wording.outcome(name, result))
  end
end

local function send(connection, name, params, form)
  local method, target = connection:methods()[name], aim(connection, name, params)
  params.key = params.key or method.takes.key and (drafts[target] and drafts[target].key or new_key()) or nil
  if form.quote then
    local field = method.takes.reason and "reason" or "text"
    params[field] = params[field] .. "\n\n" .. form.quote
  end
  connection:request("team/" .. name, params, function(failure, result)
    local refusal = failure and failure.data or {}
    if not failure then
      drafts[target] = nil
      return report(connection, name, result)
    elseif refusal.run then
      drafts[target] = nil
      return shell.act(connection, name, params)
    elseif refusal.id == "key.reused" then
      failure = { message = ("your earlier %s did go through; send this one again if you want both"):format(name) }
    end
    drafts[target] = { texts = form.texts }
    -- With no answer, it may have been carried out. A move with nothing typed has its rev to refuse a second try.
    if not refusal.id and (next(form.texts) or not params.rev) then
      drafts[target].key, drafts[target].rev = params.key, params.rev
    end
    remedies.show_refusal(connection:methods(), failure, next(form.texts) and "; your text is kept for the next try")
  end)
end

--- Show the contract, and on `y` approve the rev that was shown.
local function read_and_approve(connection, card)
  local lines = { wording.card(card), unpack(wording.contract(card)) }
  pane.show(connection.root, lines, { keys = "y approves this contract" })
  vim.keymap.set("n", "y", function()
    vim.cmd.quit()
    send(connection, "approve", { card = card.id, rev = card.rev }, { texts = {} })
  end, { buffer = true, nowait = true, desc = "approve" })
end

--- What the user should have in sight while typing: the question that is answered, or what a card is blocked on.
local function about(connection, params, card)
  local asked = params.re and connection:fetch("team/message", { id = params.re })
  if asked then
    return wording.whole_mail({ asked.mail })
  end
  return card and { wording.card(card), unpack(wording.block(card)) }
end

--- `block` needs its kind and note unless it names a card to wait on.
function M.is_needed(method, param, params)
  return param.required
    or (method.action == "block" and not params.on and vim.list_contains({ "kind", "note" }, param.name))
end

local function first_missing(method, params, form)
  return vim.iter(method.params):find(function(param)
    local is_wanted = M.is_needed(method, param, params) or vim.list_contains(form.fill or {}, param.name)
    return is_wanted and param.name ~= "rev" and params[param.name] == nil and not form.texts[param.name]
  end)
end

local function complete(connection, name, params, form)
  local method = connection:methods()[name]
  local param = first_missing(method, params, form)
  local target = aim(connection, name, params)
  local draft = drafts[target] or { texts = {} }
  if method.is_move and params.card and not form.card then
    local shown, failure = connection:fetch("team/card", { card = params.card })
    if not shown then
      return remedies.show_refusal(connection:methods(), failure)
    end
    local card, can = shown.card, vim.list_contains(shown.moves, name)
    -- Nobody should type for an action that will be refused. With nothing to type, the server says why.
    if param and not can then
      local instead = #shown.moves > 0 and "; you can " .. table.concat(shown.moves, ", ") or ""
      return wording.warn(("you cannot %s %s now%s"):format(name, wording.card(card), instead))
    elseif name == "approve" and can and not params.rev then
      return read_and_approve(connection, card)
    end
    form.card, params.rev = card, params.rev or form.seen[card.id] or card.rev
    params.rev = draft.rev and math.min(tonumber(params.rev) or 0, draft.rev) or params.rev
  end
  if not param then
    return send(connection, name, params, form)
  end
  local function keep(text)
    draft.texts[param.name], drafts[target] = text, draft
  end
  local options = { text = draft.texts[param.name], about = about(connection, params, form.card), keep = keep }
  prompts.ask(connection, method, param, options, function(text, was_chosen)
    form.texts[param.name] = not was_chosen and text or nil
    params[param.name] = text ~= "" and words.value(param, text) or nil
    complete(connection, name, params, form)
  end)
end

--- `extras` may have `fill`, the optional params to ask for, and `quote`, lines that follow the reason or the text.
--- A move goes with the rev at which its card is on the screen, unless `params` has one.
function M.run(connection, name, params, extras)
  local form = vim.tbl_extend("force", extras or {}, { texts = {}, seen = pane.revs_in_sight(connection.root) })
  complete(connection, name, params, form)
end

return M
