-- Counts the primes up to a limit of at most 100,000.
local composite = NewArray(100000)

return function(limit)
  local composite, primes = composite, 0
  for i = 2, limit do composite[i] = 0 end
  for i = 2, limit do
    if composite[i] == 0 then
      primes = primes + 1
      for j = i + i, limit, i do composite[j] = 1 end
    end
  end
  return primes
end
