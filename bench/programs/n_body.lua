-- Five bodies attract each other. Gives a digest of where they end up.
local sqrt, abs = math.sqrt, math.abs

local function Advance(bodies, time)
  local count = #bodies
  for i = 1, count do
    local a = bodies[i]
    for j = i + 1, count do
      local b = bodies[j]
      local dx, dy, dz = a.x - b.x, a.y - b.y, a.z - b.z
      local square = dx * dx + dy * dy + dz * dz
      local pull = time / (square * sqrt(square))
      a.vx = a.vx - dx * b.mass * pull
      a.vy = a.vy - dy * b.mass * pull
      a.vz = a.vz - dz * b.mass * pull
      b.vx = b.vx + dx * a.mass * pull
      b.vy = b.vy + dy * a.mass * pull
      b.vz = b.vz + dz * a.mass * pull
    end
  end
  for i = 1, count do
    local body = bodies[i]
    body.x = body.x + time * body.vx
    body.y = body.y + time * body.vy
    body.z = body.z + time * body.vz
  end
end

return function(steps)
  local bodies, sum = {}, 0.0
  for i = 0, 4 do
    bodies[i + 1] = {x = 3.0 * i, y = 0.0, z = i % 2.0, vx = 0.0, vy = i == 0 and 0.0 or 2.0, vz = 0.0,
                     mass = i == 0 and 40.0 or 1.0}
  end
  for _ = 1, steps do Advance(bodies, 0.01) end
  for _, body in ipairs(bodies) do sum = sum + (abs(body.x) + abs(body.y) + abs(body.z)) end
  return math.floor(sum * 100)
end
