-- Calls a method of the host's class, reads two of its fields and writes one.
return function(count)
  local actor = ActorAt(1)
  actor.speed = 3
  for i = 0, count - 1 do
    actor:Push(i)
    actor.position = (actor.position + actor.speed + i) % 65536
  end
  return actor.position
end
