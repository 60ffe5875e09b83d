-- The remedies of a refusal, a warning or a row of NEEDS YOU, spelled as `:Team` commands.
-- `methods` is what a connection's `methods()` returns.
local wording = require("team.wording")

local M = {}

local function as_words(value)
  if type(value) == "table" then
    return table.concat(vim.tbl_map(as_words, value), " ")
  end
  local text = tostring(value)
  local quote = text:find("^[%w_./-]+$") and "" or text:find('"') and "'" or '"'
  return quote .. text .. quote
end

--- What to type: a `:Team` command if the plugin has the method, or else a shell command.
--- A required param that the user has to supply is left out, since `:Team` asks for it.
local function command_of(methods, remedy)
  local method, given = methods[remedy.method or ""], remedy.params or {}
  if not method then
    local words = { "team", remedy.method }
    for name, value in vim.spairs(given) do
      table.insert(words, "--" .. name:gsub("_", "-") .. (value == true and "" or " " .. as_words(value)))
    end
    return remedy.command or remedy.method and table.concat(words, " ")
  end
  local words = { ":Team", remedy.method }
  for index, param in ipairs(method.params) do
    local name, value = param.name:gsub("_", "-"), given[param.name]
    if value == true then
      table.insert(words, name)
    elseif value then
      table.insert(words, (index == 1 and param.required and "" or name .. " ") .. as_words(value))
    elseif not param.required and vim.list_contains(remedy.fill or {}, param.name) then
      table.insert(words, name .. " …")
    end
  end
  return table.concat(words, " ")
end

--- The remedies as one phrase.
function M.spell(methods, remedies)
  local phrases = vim.tbl_map(function(remedy)
    local command = command_of(methods, remedy)
    if command and remedy.by then
      command = ("the %s runs `%s`"):format(remedy.by == "lead" and "lead or owner" or "owner", command)
    end
    return command and remedy.text and ("%s (%s)"):format(command, remedy.text) or command or remedy.text
  end, remedies)
  return table.concat(phrases, ", or ")
end

--- The first of the remedies that this user can carry out. `moves` are those that the row's card has.
function M.usual(methods, remedies, moves)
  return vim.iter(remedies):find(function(remedy)
    local method = methods[remedy.method or ""]
    if remedy.by or not method then
      return not remedy.by and remedy.command
    end
    return not method.is_move or vim.list_contains(moves or {}, remedy.method)
  end)
end

function M.warnings(methods, result)
  local spelled = {}
  for _, advice in ipairs(result.advice or {}) do
    spelled[advice.warning] = advice.message .. ": " .. M.spell(methods, advice.remedies)
  end
  return vim.tbl_map(function(warning)
    return spelled[warning] or warning
  end, result.warnings or {})
end

function M.refusal(methods, failure)
  local phrase = M.spell(methods, failure.data and failure.data.remedies or {})
  return failure.message .. (phrase ~= "" and (" (%s)"):format(phrase) or "")
end

function M.show_refusal(methods, failure, ending)
  wording.warn(M.refusal(methods, failure) .. (ending or ""))
end

return M
