-- A host function called in a loop.
return function(count)
  local total = 0
  for i = 0, count - 1 do total = Sum(total, i) end
  return total
end
