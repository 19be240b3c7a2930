-- Coroutines that each count and yield once a frame, and the loop that resumes them. The first call makes them.
local resume, yield = coroutine.resume, coroutine.yield
local all, steps = {}, 0

local function step(by)
  yield()
  while true do
    steps = steps + by
    yield()
  end
end

return function(count)
  for index = #all + 1, count do
    all[index] = coroutine.create(step)
    resume(all[index], 1)
  end
  steps = 0
  for index = 1, count do resume(all[index]) end
  return steps
end
