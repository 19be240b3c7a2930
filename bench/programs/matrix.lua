-- The product of two square matrices of at most 64 rows, each kept in one array.
local left, right, product = NewArray(4096), NewArray(4096), NewArray(4096)

return function(size)
  local left, right, product, digest = left, right, product, 0
  for i = 1, size * size do
    left[i] = i % 7
    right[i] = i % 11
  end
  for row = 0, size - 1 do
    for column = 1, size do
      local total = 0
      for k = 0, size - 1 do total = total + left[row * size + k + 1] * right[k * size + column] end
      product[row * size + column] = total
    end
  end
  for i = 1, size * size do digest = (digest * 31 + product[i]) % 65521 end
  return digest
end
