-- `:Team ACTION VALUE FIELD VALUE`, spelled as in the shell.
local actions = require("team.actions")
local servers = require("team.servers")
local prompts = require("team.prompts")
local typing = require("team.words")
local wording = require("team.wording")

local M = {}

local function named_by(method, word)
  local name = word.text:gsub("^%-%-", ""):gsub("%-", "_")
  return not word.quoted and vim.iter(method.params):find(function(param)
    return param.name == name
  end) or nil
end

--- The field that a word with no name would fill: the first, then those that are required.
local function bare_field(method, params)
  for index, param in ipairs(method.params) do
    local is_usual = actions.is_needed(method, param, params) or param.name == "question"
    local may_be_bare = is_usual or (index == 1 and param.schema.type ~= "boolean")
    if may_be_bare and params[param.name] == nil then
      return param
    end
  end
end

--- The params, the field that the next word would fill, and the first word that fits nowhere.
local function read(method, words)
  local params, awaited, list = {}, nil, nil
  for _, word in ipairs(words) do
    local named = not awaited and named_by(method, word)
    local field = awaited or list or bare_field(method, params)
    if named and named.schema.type == "boolean" then
      params[named.name], list = true, nil
    elseif named then
      awaited, list = named, nil
    elseif not field then
      return params, nil, word.text
    elseif field.schema.type == "array" then
      params[field.name] = vim.list_extend(params[field.name] or {}, { typing.convert(field, word.text) })
      awaited, list = nil, field
    else
      params[field.name], awaited = typing.convert(field, word.text), nil
    end
  end
  return params, awaited
end

local function text_of(word)
  return word.text
end

--- `diff` is no method, but takes what `show` does.
local function method_of(connection, name)
  return connection:methods()[name == "diff" and "show" or name]
end

function M.run(line)
  local connection, trouble = servers.require()
  if not connection then
    return wording.warn(trouble)
  end
  local words = typing.split(line)
  local name = (table.remove(words, 1) or { text = "round" }).text
  if name == "land" then
    return require("team.shell").run(connection, { name, unpack(vim.tbl_map(text_of, words)) })
  end
  local method = method_of(connection, name)
  if not method then
    return wording.warn(("there is no action %s (:Team <Tab> lists them)"):format(name))
  end
  local params, awaited, stray = read(method, words)
  if stray then
    return wording.warn(('unexpected "%s" (put a text with spaces in quotes)'):format(stray))
  elseif awaited then
    return wording.warn(awaited.name .. " needs a value")
  elseif name == "round" then
    if next(params) then
      return wording.warn("the round here is live and takes no fields (:Team log since 12h)")
    end
    return require("team.round").open(connection)
  elseif name == "diff" and params.card then
    return require("team.changes").open(connection, params.card)
  elseif name == "diff" then
    return prompts.ask(connection, method, method.params[1], {}, function(card)
      require("team.changes").open(connection, card)
    end)
  end
  actions.run(connection, name, params)
end

local function candidates(connection, words, typed)
  if #words == 0 then
    return vim.fn.sort({ "diff", "land", unpack(vim.tbl_keys(connection:methods())) })
  end
  local method = method_of(connection, table.remove(words, 1).text)
  if not method then
    return {}
  end
  local params, awaited = read(method, words)
  local first = method.params[1]
  local field = awaited or (first and (#words == 0 or first.schema.type == "array") and first)
  local found = {}
  if field and field.name == "paths" then
    found = vim.fn.getcompletion(typed, "file")
  elseif field then
    found = vim.list_slice(prompts.choices(connection, method, field, typed) or {})
  end
  for _, param in ipairs(not awaited and method.params or {}) do
    local is_supplied = param.name == "rev" or param.name == "key"
    if not is_supplied and params[param.name] == nil and not (param == field and #found > 0) then
      table.insert(found, (param.name:gsub("_", "-")))
    end
  end
  return found
end

function M.complete(typed, line)
  local connection = servers.require()
  local words = typing.split(line:sub(1, #line - #typed):match("Team?!?%s(.*)$") or "")
  return vim.tbl_filter(function(candidate)
    return vim.startswith(candidate, typed)
  end, connection and candidates(connection, words, typed) or {})
end

return M
