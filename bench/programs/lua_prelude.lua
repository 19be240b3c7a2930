-- Stands before each program under Lua 5.4, and under LuaJIT's interpreter.
local Move, Hurt, Turn, Sum, Say, ActorAt, hero = Move, Hurt, Turn, Sum, Say, ActorAt, hero

-- Zeroed integers, counted from 1.
local function NewArray(size)
  local array = {}
  for index = 1, size do array[index] = 0 end
  return array
end

local function NewReals(size)
  local array = {}
  for index = 1, size do array[index] = 0.0 end
  return array
end
