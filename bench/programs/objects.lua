-- Makes objects of two integers and a reference. The kept ones form a chain.
local newest = false

return function(count, keeps)
  for _ = 1, count do
    local node = {x = 1, y = 2, next = newest}
    if keeps == 1 then newest = node end
  end
  return count
end
