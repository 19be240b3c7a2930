-- Makes objects of two integers and a reference. It drops them, keeps them in a chain, or keeps them in an array.
local newest = false
local all = {}

return function(count, keeping)
  for _ = 1, count do
    local node = {x = 1, y = 2, next = newest}
    if keeping == 1 then newest = node end
    if keeping == 2 then all[#all + 1] = node end
  end
  return count
end
