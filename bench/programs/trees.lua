-- Makes and drops binary trees, beside one that stays.
local function Grow(depth)
  if depth == 0 then return {} end
  return {Grow(depth - 1), Grow(depth - 1)}
end

local function Count(tree)
  if not tree[1] then return 1 end
  return 1 + Count(tree[1]) + Count(tree[2])
end

return function(depth)
  local lasting = Grow(depth)
  local total = 0
  for _ = 1, 100 do total = total + Count(Grow(depth - 4)) end
  return total + Count(lasting)
end
