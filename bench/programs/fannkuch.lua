-- Goes through the orders of some cards. In each, it turns over as many from the top as the top one says, until that
-- is the first. Gives the number of all those turns.
return function(size)
  local order, cards, left, turns = NewArray(16), NewArray(16), NewArray(16), 0
  for i = 1, size do order[i], left[i] = i, i end
  while true do
    for i = 1, size do cards[i] = order[i] end
    while cards[1] ~= 1 do
      local low, high = 1, cards[1]
      while low < high do
        cards[low], cards[high] = cards[high], cards[low]
        low, high = low + 1, high - 1
      end
      turns = turns + 1
    end
    local depth = 2
    while true do
      if depth > size then return turns end
      local first = order[1]
      for i = 1, depth - 1 do order[i] = order[i + 1] end
      order[depth] = first
      left[depth] = left[depth] - 1
      if left[depth] > 0 then break end
      left[depth] = depth
      depth = depth + 1
    end
  end
end
