-- A conversation that compares, keeps, returns and joins strings, and has the host say them. Counts repeats.
local topics = {"greeting", "trade", "rumours", "trade", "quest", "weather", "farewell"}
local names = {"Brenna", "Osric", "Tam"}

local function Answer(topic, name)
  if topic == "greeting" then return "Well met, " .. name end
  if topic == "trade" then return "Have a look at my wares." end
  if topic == "rumours" then return "They say the old mine is haunted." end
  if topic == "quest" then return "Bring me ten wolf skins." end
  if topic == "farewell" then return "Safe travels." end
  return "I know nothing about that."
end

return function(lines)
  local heard, repeats = {"", "", ""}, 0
  for line = 0, lines - 1 do
    local speaker = line % 3
    local topic = topics[(line + line % 5 * speaker) % 7 + 1]
    if topic == heard[speaker + 1] then
      Say(speaker, "You have asked me that before.")
      repeats = repeats + 1
    else
      Say(speaker, Answer(topic, names[speaker + 1]))
    end
    heard[speaker + 1] = topic
  end
  return repeats
end
