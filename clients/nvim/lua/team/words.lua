-- Typed text as words, and words as a field's value.
local M = {}

--- A quote opens only at the start of a word, so an apostrophe needs no care.
function M.split(line)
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

--- One word as a value of the param, or an item of its list. A word that does not fit is left for the server to refuse.
function M.convert(param, word)
  if param.name == "paths" then
    -- As in the shell, a path starts at the working folder; `%` is the current file.
    return vim.fn.fnamemodify(word == "%" and vim.api.nvim_buf_get_name(0) or word, ":p")
  elseif (param.schema.items or param.schema).type == "integer" and word:find("^%-?%d+$") then
    return tonumber(word)
  end
  return word
end

--- What was typed at a prompt, as the param's whole value.
function M.value(param, typed)
  if param.schema.type ~= "array" then
    return M.convert(param, typed)
  end
  return vim.tbl_map(function(word)
    return M.convert(param, word.text)
  end, M.split(typed))
end

return M
