-- A thousand particles fall and bounce in a box. Counts the bounces.
local COUNT = 1000
local x, y, vx, vy = NewReals(COUNT), NewReals(COUNT), NewReals(COUNT), NewReals(COUNT)

return function(frames)
  local x, y, vx, vy, bounces = x, y, vx, vy, 0
  for i = 0, COUNT - 1 do x[i + 1], y[i + 1], vx[i + 1], vy[i + 1] = i % 100.0, i % 37 + 1.0, i % 19 - 9.0, i % 7.0 end
  for _ = 1, frames do
    for i = 1, COUNT do
      vy[i] = vy[i] - 0.16
      x[i] = x[i] + vx[i] * 0.016
      y[i] = y[i] + vy[i] * 0.016
      if y[i] < 0 then
        y[i] = -y[i]
        vy[i] = vy[i] * -0.8
        bounces = bounces + 1
      end
      if x[i] < 0 or x[i] > 100 then
        vx[i] = -vx[i]
        bounces = bounces + 1
      end
    end
  end
  return bounces
end
