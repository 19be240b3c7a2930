-- The host's 64 actors take turns to rest, walk, fight and flee. Counts the steps spent fighting.
local RESTING, WALKING, FIGHTING, FLEEING = 0, 1, 2, 3

local function Step(actor, index)
  if actor.state == RESTING then
    actor.health = actor.health + 5
    if actor.health > 40 + index then
      actor.speed = 2 + index
      actor.state = WALKING
    end
  elseif actor.state == WALKING then
    actor.position = actor.position + actor.speed
    if actor.position > 200 then actor.state = FIGHTING end
  elseif actor.state == FIGHTING then
    actor.health = actor.health - 7
    if actor.health < 10 then actor.state = FLEEING end
    return 1
  else
    actor.position = actor.position - actor.speed * 2
    if actor.position <= 0 then actor.state = RESTING end
  end
  return 0
end

return function(steps)
  local fights = 0
  for _ = 0, steps - 1, 64 do
    for index = 0, 63 do fights = fights + Step(ActorAt(index), index) end
  end
  return fights
end
