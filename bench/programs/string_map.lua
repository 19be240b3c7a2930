-- The same as integer_map.lua, with a thousand names as keys.
local pairs = pairs
local names = {}
for i = 1, 1000 do names[i] = "item " .. (i - 1) end

return function(count)
  local counts = {}
  local seed = 1
  local total = 0
  for i = 0, count - 1 do
    seed = (seed * 75 + 74) % 65537
    local key = names[seed % 997 + 1]
    counts[key] = (counts[key] or 0) + 1
    total = total + (counts[names[seed % 601 + 1]] or 0)
    if i % 8 == 0 then counts[names[seed % 401 + 1]] = nil end
  end
  for _, value in pairs(counts) do total = total + value end
  return total
end
