-- Calls an overridden method and a function value of each of a hundred objects of three classes.
local function Class(damage)
  local class = {Damage = damage}
  class.__index = class
  return class
end
local classes = {
  Class(function(self, armour) return self.power - armour end),
  Class(function(self, armour) return 2 * self.power - armour end),
  Class(function(self, armour) return self.power end),
}

local function Burn(damage) return damage + 3 end
local function Drain(damage) return damage - 1 end

return function(calls)
  local monsters = {}
  for i = 0, 99 do
    monsters[i + 1] = setmetatable({power = i, effect = i % 2 == 0 and Burn or Drain}, classes[i % 3 + 1])
  end
  local total = 0
  for round = 0, math.floor(calls / 200) - 1 do
    for i = 1, #monsters do
      local monster = monsters[i]
      total = total + monster.effect(monster:Damage(round))
    end
  end
  return total
end
