-- Two operators of the host's vector a step, each on the result of the one before.
return function(count)
  local step = Vec3(1, 2, 3)
  local at = Vec3(0, 0, 0)
  for _ = 1, count do at = at * 0.5 + step end
  return math.floor(at.x + at.y + at.z)
end
