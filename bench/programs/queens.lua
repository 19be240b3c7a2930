-- Counts the ways to put queens on a board so that none attacks another.
local columns = NewArray(16)

local function IsFree(row, column)
  for above = 1, row - 1 do
    local other = columns[above]
    if other == column or other - above == column - row or other + above == column + row then return false end
  end
  return true
end

local function Place(row, size)
  if row > size then return 1 end
  local ways = 0
  for column = 1, size do
    if IsFree(row, column) then
      columns[row] = column
      ways = ways + Place(row + 1, size)
    end
  end
  return ways
end

return function(size) return Place(1, size) end
