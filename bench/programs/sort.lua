-- Heapsort of at most 10,000 scrambled numbers.
local items = NewArray(10000)

local function Sift(root, last)
  local items = items
  local item, child = items[root], root * 2
  while child <= last do
    if child < last and items[child] < items[child + 1] then child = child + 1 end
    if item >= items[child] then break end
    items[root] = items[child]
    root = child
    child = root * 2
  end
  items[root] = item
end

return function(count)
  local items, seed, digest = items, 1, 0
  for i = 1, count do
    seed = (seed * 1103 + 12345) % 65521
    items[i] = seed
  end
  for i = count, 1, -1 do Sift(i, count) end
  for i = count, 2, -1 do
    items[1], items[i] = items[i], items[1]
    Sift(1, i - 1)
  end
  for i = 1, count do digest = (digest * 31 + items[i]) % 65521 end
  return digest
end
