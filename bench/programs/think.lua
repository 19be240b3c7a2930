-- What a game calls for each of its actors: a function that takes the host's struct, and calls another.
local function Stride(actor, haste) return actor.speed + haste end

return function(actor, haste)
  local position = actor.position + Stride(actor, haste)
  actor.position = position
  return position
end
