-- A breadth-first search through a square of at most 128 cells a side, with walls. Gives the sum of all distances.
local distance, queue, waiting = NewArray(16384), NewArray(16384), 0

local function Visit(cell, steps)
  if distance[cell] == 0 then
    distance[cell] = steps
    queue[waiting] = cell
    waiting = waiting + 1
  end
end

return function(size)
  for y = 0, size - 1 do
    for x = 0, size - 1 do distance[y * size + x + 1] = (x * 7 + y * 13 + x * y) % 11 == 3 and -1 or 0 end
  end
  waiting = 1
  Visit(1, 1)
  local total, next = 0, 1
  while next < waiting do
    local cell = queue[next]
    local steps, x = distance[cell] + 1, (cell - 1) % size
    if x > 0 then Visit(cell - 1, steps) end
    if x < size - 1 then Visit(cell + 1, steps) end
    if cell > size then Visit(cell - size, steps) end
    if cell <= size * size - size then Visit(cell + size, steps) end
    total, next = total + steps, next + 1
  end
  return total
end
