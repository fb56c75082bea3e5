-- Touches much of the interpreter in few steps: errors and coroutines use longjmp.
local squares = setmetatable({}, {__index = function(_, key) return key * key end})
local words = {}
for word in ("the quick brown fox"):gmatch("%a+") do words[#words + 1] = word:upper() end
table.sort(words, function(a, b) return a > b end)
table.insert(words, 2, table.remove(words))
print(table.concat(words, ","), squares[7], select("#", table.unpack(words)))

local total = 0
for i = 1, 4 do total = total + i // 2 + i % 3 - (i << 1 | 1) ~ 2 & 15 end
for x = 1.0, 2.0, 0.5 do total = total + x ^ 2 / 3 - math.floor(x) end
for key, value in pairs({a = 1, [2.5] = true}) do print(key, value) end
repeat total = total - 9 until total < 0 or not words
print(("%5.2f %q %x %s"):format(total, "a\n", 255, nil), tonumber("0x1p4"), utf8.char(228, 8364))
print(("a=1, b=2"):gsub("(%w+)=(%w+)", "%2=%1"), ("f(a(b))"):match("%b()"), ("abc"):rep(2):reverse())
print(string.unpack("<i4z", string.pack("<i4z", 7, "seven")))

local counter = coroutine.wrap(function(...)
  local guard <close> = setmetatable({}, {__close = function() print("closed") end})
  for _, value in ipairs({...}) do coroutine.yield(value) end
end)
print(counter(1, 2), counter(), counter())
print(pcall(function() return words.missing.field end))
print(xpcall(error, debug.traceback, "planned"))
print(load("return +"))
print(load(string.dump(function(a) if a then goto done end a = -1 ::done:: return a end))(3))
collectgarbage("generational")
collectgarbage()
