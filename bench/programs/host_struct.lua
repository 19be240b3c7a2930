-- Three reads and two writes of a struct that the host owns. Each step needs the last one's position, and mixes
-- it with a product, so no compiler can work the loop out.
return function(count)
  local actor = ActorAt(1)
  actor.speed = 3
  for i = 0, count - 1 do
    actor.position = (actor.position * actor.speed + i) % 65536
    actor.state = actor.health + i
  end
  return actor.position
end
