-- Work for an interpreter: text, tables, calls and errors.
local seed, rounds = ...
local state = math.tointeger(seed)
local counts = {}

local function random(limit)
  state = state * 6364136223846793005 + 1442695040888963407
  return (state >> 33) % limit
end

local function depth(value)
  return value < 2 and 1 or depth(value - 1) + depth(value - 2)
end

for _ = 1, math.tointeger(rounds) do
  local words, total = {}, 0
  for i = 1, 100 do words[i] = ("w%x"):format(random(500)) end
  table.sort(words)
  for word in table.concat(words, " "):gmatch("w%x+") do counts[word] = (counts[word] or 0) + depth(random(5)) end
  for _, count in pairs(counts) do total = total + count end
  print(pcall(function() return total // random(5) end))
end
if seed % 2 == 0 then -- what a training run with an odd seed never does
  print(load("return 2.5 ^ 9, utf8.char(228), ('x'):rep(9):upper()")())
end
