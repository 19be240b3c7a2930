-- Counts the rounds that the points of a square take to leave the Mandelbrot set, up to 50 each.
return function(size)
  local total = 0
  for row = 0, size - 1 do
    local ci = 2.0 * row / size - 1.0
    for column = 0, size - 1 do
      local cr, zr, zi, rounds = 2.0 * column / size - 1.5, 0.0, 0.0, 0
      while rounds < 50 and zr * zr + zi * zi <= 4.0 do
        zr, zi = zr * zr - zi * zi + cr, 2.0 * zr * zi + ci
        rounds = rounds + 1
      end
      total = total + rounds
    end
  end
  return total
end
