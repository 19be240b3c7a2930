-- What a game calls for each of its actors in each frame: it steers towards a goal, tires and recovers.
local abs, min, max = math.abs, math.min, math.max

local function Goal(actor) return actor.state == 0 and 90 or -40 end
local function IsTired(actor) return actor.health < -20 end

return function(actor, haste)
  local position, speed = actor.position, 0
  local gap = Goal(actor) - position
  if abs(gap) < haste then actor.state = 1 - actor.state end
  if IsTired(actor) then
    actor.health = actor.health + 25
  else
    speed = max(-haste, min(haste, gap))
    actor.health = actor.health - 2
  end
  actor.speed = speed
  actor.position = position + speed
  return position + speed
end
