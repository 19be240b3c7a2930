-- Three reads and two writes of a struct that the host owns.
return function(count)
  local actor = ActorAt(1)
  actor.speed = 3
  for i = 0, count - 1 do
    actor.position = actor.position + actor.speed
    actor.state = actor.health + i
  end
  return actor.position
end
