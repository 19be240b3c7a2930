-- Hofstadter's Female and Male sequences, each defined through the other.
local Male

local function Female(n)
  if n == 0 then return 1 end
  return n - Male(Female(n - 1))
end

function Male(n)
  if n == 0 then return 0 end
  return n - Female(Male(n - 1))
end

return function(n) return Female(n) * 1000 + Male(n) end
