-- The least that a host can call which calls on: its sum comes from the host.
return function(left, right)
  local sum = Sum(left, right)
  return sum
end
