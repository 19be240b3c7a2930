-- Fills an array, walks it ten times, and sorts it by a function.
local sort = table.sort
local function Greater(a, b) return a > b end

return function(count)
  local numbers = {}
  local seed = 1
  for i = 1, count do
    seed = (seed * 75 + 74) % 65537
    numbers[i] = seed
  end
  local total = 0
  for _ = 1, 10 do
    for i = 1, #numbers do total = total + numbers[i] end
    total = total % 1000003
  end
  sort(numbers, Greater)
  return total + numbers[math.floor(count / 3) + 1]
end
