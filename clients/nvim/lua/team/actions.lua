-- Calling any method, after asking for what it still needs. The server's own description says what that is.
local connections = require("team.connection")
local pane = require("team.pane")
local remedies = require("team.remedies")
local wording = require("team.wording")

local M = {}

local function ids(list)
  return vim.tbl_map(function(each)
    return tostring(each.id)
  end, list)
end

--- The values that a param can take, or nil for free text; and their labels, by value.
function M.choices(connection, param, typed)
  local name, labels = param.name, {}
  if vim.list_contains({ "card", "blocked_by", "parent", "on" }, name) then
    local found = connection:fetch("team/list", { text = typed ~= "" and typed or nil, limit = 200 }) or { cards = {} }
    for _, card in ipairs(found.cards) do
      labels[card.id] = wording.card(card)
    end
    return ids(found.cards), labels
  elseif name == "re" or name == "ids" then
    local found = connection:fetch("team/inbox") or { mail = {} }
    for _, mail in ipairs(found.mail) do
      labels[tostring(mail.id)] = wording.mail(mail)
    end
    return ids(found.mail), labels
  elseif vim.list_contains({ "to", "holder", "member", "assignee" }, name) then
    local names = {}
    for _, agent in ipairs((connection:fetch("team/glance", { limit = 200 }) or { agents = {} }).agents) do
      table.insert(names, agent.name)
      labels[agent.name] = ("%s  (%s)"):format(agent.name, agent.state)
    end
    return names, labels
  end
  return param.schema.enum, labels
end

--- A typed word as the field's type. A word that does not fit is left for the server to refuse.
function M.convert(schema, word)
  local kind = (schema.items or schema).type
  if kind == "integer" and word:find("^%-?%d+$") then
    return tonumber(word)
  end
  return word
end

local function ask_for(connection, param, given)
  local function accept(word)
    if word and word ~= "" then
      given(M.convert(param.schema, word))
    end
  end
  local prompt = ("%s (%s): "):format(param.name, param.description)
  local choices, labels = M.choices(connection, param, "")
  if not choices or #choices == 0 then
    return vim.ui.input({ prompt = prompt }, accept)
  end
  vim.ui.select(choices, {
    prompt = prompt,
    format_item = function(choice)
      return wording.one_line(labels[choice] or choice)
    end,
  }, accept)
end

--- Show the contract, and on `y` approve the rev that was shown.
local function read_and_approve(connection, card_id)
  local shown, failure = connection:fetch("team/show", { card = card_id })
  if not shown then
    return remedies.show_refusal(connection:methods(), failure)
  end
  local signed = { card = card_id, rev = shown.card.rev }
  if not shown.card.contract then
    return M.run(connection, "approve", signed) -- for the board's own refusal
  end
  pane.show(
    connection.root,
    { wording.card(shown.card), unpack(wording.contract(shown.card)) },
    "y approves this contract"
  )
  vim.keymap.set("n", "y", function()
    vim.cmd.quit()
    M.run(connection, "approve", signed)
  end, { buffer = true, nowait = true, desc = "approve" })
end

--- Run the action as a `team` command in a terminal, since only the shell runs a verify command.
local function run_in_terminal(connection, name, params)
  local settings = connections.settings()
  local command = { vim.fs.joinpath(vim.fs.dirname(vim.fn.exepath(settings.server)), "team"), name }
  for field, value in pairs(params) do
    table.insert(command, ("--%s=%s"):format(field, value))
  end
  vim.cmd("botright new")
  vim.fn.jobstart(
    command,
    { term = true, cwd = connection.root, env = settings.member and { TEAM_ID = settings.member } }
  )
end

local function report(connection, name, result)
  local methods = connection:methods()
  local warnings = remedies.warnings(methods, result)
  if result.next_step then
    result.next = remedies.spell(methods, { result.next_step })
  end
  if methods[name].tags[1].name == "reads" then
    return pane.show(connection.root, vim.list_extend(wording.page(methods, name, result), warnings))
  end
  connection:refresh_soon()
  if #warnings > 0 then
    wording.warn(wording.outcome(name, result) .. "; " .. table.concat(warnings, "; "))
  else
    wording.notify(wording.outcome(name, result))
  end
end

--- `block` needs its kind and note unless it names a card to wait on.
function M.is_needed(name, param, params)
  return param.required or (name == "block" and not params.on and (param.name == "kind" or param.name == "note"))
end

function M.run(connection, name, params)
  for _, param in ipairs(connection:methods()[name].params) do
    if name == "approve" and param.name == "rev" and not params.rev then
      return read_and_approve(connection, params.card)
    elseif M.is_needed(name, param, params) and params[param.name] == nil then
      return ask_for(connection, param, function(value)
        M.run(connection, name, vim.tbl_extend("force", params, { [param.name] = value }))
      end)
    end
  end
  connection:request("team/" .. name, params, function(failure, result)
    if failure and failure.data and failure.data.run then
      run_in_terminal(connection, name, params)
    elseif failure then
      remedies.show_refusal(connection:methods(), failure)
    else
      report(connection, name, result)
    end
  end)
end

return M
