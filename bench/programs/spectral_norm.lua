-- The spectral norm of a matrix whose elements a small function gives, in millionths.
local function Element(i, j) return 1.0 / ((i + j) * (i + j + 1) * 0.5 + i + 1) end

local function Multiply(from, to, size, transposed)
  for i = 0, size - 1 do
    local sum = 0.0
    for j = 0, size - 1 do sum = sum + (transposed and Element(j, i) or Element(i, j)) * from[j + 1] end
    to[i + 1] = sum
  end
end

return function(size)
  local u, v, between, uv, vv = NewReals(size), NewReals(size), NewReals(size), 0.0, 0.0
  for i = 1, size do u[i] = 1.0 end
  for _ = 1, 5 do
    Multiply(u, between, size, false)
    Multiply(between, v, size, true)
    Multiply(v, between, size, false)
    Multiply(between, u, size, true)
  end
  for i = 1, size do
    uv = uv + u[i] * v[i]
    vv = vv + v[i] * v[i]
  end
  return math.floor(math.sqrt(uv / vv) * 1000000)
end
