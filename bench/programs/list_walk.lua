-- Fills an array and walks it ten times.
return function(count)
  local numbers = {}
  for i = 1, count do numbers[i] = (i - 1) % 1000 end
  local total = 0
  for _ = 1, 10 do
    for i = 1, #numbers do total = total + numbers[i] end
  end
  return total
end
