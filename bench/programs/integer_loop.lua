-- A sum that is kept below a prime by comparing and subtracting.
return function(count)
  local total = 0
  for i = 0, count - 1 do
    total = total + i * 3
    if total >= 1000000007 then total = total - 1000000007 end
  end
  return total
end
