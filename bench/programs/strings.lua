-- Formats a line, splits it into its fields, and joins those again.
local format, find, sub, concat = string.format, string.find, string.sub, table.concat

local function Split(text, separator)
  local fields, count, from = {}, 1, 1
  while true do
    local at = find(text, separator, from, true)
    if not at then break end
    fields[count] = sub(text, from, at - 1)
    count, from = count + 1, at + 1
  end
  fields[count] = sub(text, from)
  return fields
end

return function(count)
  local total = 0
  for i = 0, count - 1 do
    local name = "guard " .. i % 100
    local fields = Split(format("%s,%d,%.2f,ready", name, i, i * 0.25), ",")
    total = total + #concat(fields, " and ") + #fields
  end
  return total
end
