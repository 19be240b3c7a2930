-- A hundred guards rest, patrol, fight and flee, and decide by small methods. Counts the steps spent fighting.
local REST, PATROL, FIGHT, FLEE = 0, 1, 2, 3

local function IsFit(guard) return guard.health > 60 end
local function IsHurt(guard) return guard.health < 15 end
local function SeesFoe(guard) return guard.place > 150 end
local function IsHome(guard) return guard.place <= 0 end
local function Pace(guard) return guard.pace end

return function(frames)
  local guards, fights = {}, 0
  for i = 0, 99 do guards[i + 1] = {duty = REST, health = i % 50, place = 0, pace = 2 + i % 9} end
  for _ = 1, frames do
    for i = 1, #guards do
      local guard = guards[i]
      local duty = guard.duty
      if duty == REST then
        guard.health = guard.health + 3
        if IsFit(guard) then guard.duty = PATROL end
      elseif duty == PATROL then
        guard.place = guard.place + Pace(guard)
        if SeesFoe(guard) then guard.duty = FIGHT end
      elseif duty == FIGHT then
        guard.health = guard.health - 4
        fights = fights + 1
        if IsHurt(guard) then guard.duty = FLEE end
      else
        guard.place = guard.place - Pace(guard) * 2
        if IsHome(guard) then guard.duty = REST end
      end
    end
  end
  return fights
end
