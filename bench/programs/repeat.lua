-- A function that is called again and again, and passes its parameters to a host function.
local function Step(round, y, z) Move(round, y, z) end

return function(count)
  for round = 0, count - 1 do Step(round, 2, 3) end
  return count
end
