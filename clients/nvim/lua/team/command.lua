-- `:Team ACTION VALUE FIELD VALUE`, spelled as in the shell.
local actions = require("team.actions")
local connections = require("team.connection")
local wording = require("team.wording")

local M = {}

--- A quote opens only at the start of a word, so an apostrophe needs no care.
local function split(line)
  local words, rest = {}, vim.trim(line)
  while rest ~= "" do
    local quote, text, after = rest:match("^(['\"])(.-)%1(%f[%s%z].*)$")
    if not quote then
      text, after = rest:match("^(%S+)(.*)$")
    end
    table.insert(words, { text = text, quoted = quote ~= nil })
    rest = vim.trim(after)
  end
  return words
end

local function named_by(method, word)
  local name = word.text:gsub("^%-%-", ""):gsub("%-", "_")
  return not word.quoted and vim.iter(method.params):find(function(param)
    return param.name == name
  end) or nil
end

--- The field that a word with no name would fill: the first, then those that are required.
local function bare_field(method, params)
  for index, param in ipairs(method.params) do
    local is_usual = actions.is_needed(method.name:gsub("^team/", ""), param, params) or param.name == "question"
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
      params[field.name] = vim.list_extend(params[field.name] or {}, { actions.convert(field.schema, word.text) })
      awaited, list = nil, field
    else
      params[field.name], awaited = actions.convert(field.schema, word.text), nil
    end
  end
  return params, awaited
end

function M.run(line)
  local connection, trouble = connections.require()
  if not connection then
    return wording.warn(trouble)
  end
  local words = split(line)
  local name = (table.remove(words, 1) or { text = "round" }).text
  local method = connection:methods()[name]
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
  end
  -- As in the shell, a path starts at the working folder; `%` is the current file.
  params.paths = params.paths
    and vim.tbl_map(function(path)
      return vim.fn.fnamemodify(path == "%" and vim.api.nvim_buf_get_name(0) or path, ":p")
    end, params.paths)
  actions.run(connection, name, params)
end

local function candidates(connection, words, typed)
  if #words == 0 then
    return vim.fn.sort(vim.tbl_keys(connection:methods()))
  end
  local method = connection:methods()[table.remove(words, 1).text]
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
    found = vim.list_slice(actions.choices(connection, field, typed) or {})
  end
  for _, param in ipairs(not awaited and method.params or {}) do
    if params[param.name] == nil and not (param == field and #found > 0) then
      table.insert(found, (param.name:gsub("_", "-")))
    end
  end
  return found
end

function M.complete(typed, line)
  local connection = connections.require()
  local words = split(line:sub(1, #line - #typed):match("Team?!?%s(.*)$") or "")
  return vim.tbl_filter(function(candidate)
    return vim.startswith(candidate, typed)
  end, connection and candidates(connection, words, typed) or {})
end

return M
