-- Calls, tables, the collector, sorting, strings and floats. It takes about a second.
local function fib(n) return n < 2 and n or fib(n - 1) + fib(n - 2) end
print(fib(32))

local function tree(depth) return depth == 0 and {} or {tree(depth - 1), tree(depth - 1)} end
local function size(node) return node[1] and 1 + size(node[1]) + size(node[2]) or 1 end
local nodes = 0
for _ = 1, 20 do nodes = nodes + size(tree(14)) end
print(nodes)

local seed, list = 1, {}
for i = 1, 200000 do
  seed = (seed * 1103515245 + 12345) % 2147483648
  list[i] = seed
end
table.sort(list, function(a, b) return a > b end)
print(list[1000])

local words, sum = {}, 0
for i = 1, 100000 do
  words[i] = string.char(97 + i % 26, 97 + i % 23):rep(2):upper() .. i
  sum = sum + tonumber(string.format("%.2f", i / 8))
end
print(sum, select(2, table.concat(words, " "):gsub("A%u+%d", "")))

for i = 1, 5000000 do sum = sum + math.sqrt(i) / (i + 0.5) end
print(sum)
