-- Counts scattered integer keys in a table, looks others up, removes some, and walks the rest.
local pairs = pairs

return function(count)
  local counts = {}
  local seed = 1
  local total = 0
  for i = 0, count - 1 do
    seed = (seed * 75 + 74) % 65537
    local key = seed % 4999 * 1009
    counts[key] = (counts[key] or 0) + 1
    total = total + (counts[seed % 3001 * 1009] or 0)
    if i % 8 == 0 then counts[seed % 2003 * 1009] = nil end
  end
  for _, value in pairs(counts) do total = total + value end
  return total
end
