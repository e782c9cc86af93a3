"""Programs as Sheets users write them, each with a twin in Lua that has the same algorithm.

The compiler was not tuned on these. At scale 1 a twin takes some tens of milliseconds, and the scale multiplies that.
"""

import math
import random
from collections.abc import Callable, Iterable

from peers import Twins


def program(definitions: str, formula: str, lua: str, data: Iterable[str] = ()) -> Twins:
    sheet = f"{definitions}\nZZ1 = {formula}\nname answer = ZZ1\n"
    return Twins(sheet, f'local answer = 0\n{lua}\nprint(string.format("%.17g", answer))\n', data)


def euclid(scale: float) -> Twins:
    side = round(800 * math.sqrt(scale))
    return program(
        "function EUCLID(a, b) = IF(b = 0, a, EUCLID(b, MOD(a, b)))",
        f"SUM(MAKEARRAY({side}, {side}, EUCLID))",
        f"""local function euclid(a, b) if b == 0 then return a end return euclid(b, a % b) end
for a = 1, {side} do for b = 1, {side} do answer = answer + euclid(a, b) end end""",
    )


def takeuchi(scale: float) -> Twins:
    """Recursion as it must be written without named functions."""
    count = max(1, round(8 * scale))
    return program(
        "",
        f"""LET(tak, LAMBDA(self, x, y, z, IF(y >= x, z,
  self(self, self(self, x - 1, y, z), self(self, y - 1, z, x), self(self, z - 1, x, y)))),
  SUM(MAP(SEQUENCE({count}), LAMBDA(i, tak(tak, 22 + MOD(i, 2), 16, 8)))))""",
        f"""local function tak(x, y, z)
  if y >= x then return z end
  return tak(tak(x - 1, y, z), tak(y - 1, z, x), tak(z - 1, x, y))
end
for i = 1, {count} do answer = answer + tak(22 + i % 2, 16, 8) end""",
    )


def newton(scale: float) -> Twins:
    count = round(200_000 * scale)
    return program(
        """function SOLVE(f, slope, guess) = REDUCE(guess, SEQUENCE(12), LAMBDA(x, i, x - f(x) / slope(x)))""",
        f"SUM(MAP(SEQUENCE({count}), LAMBDA(k, SOLVE(LAMBDA(x, x * x * x + x - k), LAMBDA(x, 3 * x * x + 1), 30))))",
        f"""local function solve(f, slope, x) for _ = 1, 12 do x = x - f(x) / slope(x) end return x end
for k = 1, {count} do
  answer = answer + solve(function(x) return x * x * x + x - k end, function(x) return 3 * x * x + 1 end, 30)
end""",
    )


def pendulum(scale: float) -> Twins:
    """The midpoint method, on a state of angle and speed."""
    steps = round(1_000_000 * scale)
    return program(
        "function RATES(s) = HSTACK(INDEX(s, 2), -SIN(INDEX(s, 1)) - 0.00001 * INDEX(s, 2))",
        f"""SUMSQ(REDUCE({{1, 0}}, SEQUENCE({steps}), LAMBDA(s, i,
  ARRAYFORMULA(s + 0.001 * RATES(s + 0.0005 * RATES(s))))))""",
        f"""local function rates(a, w) return w, -math.sin(a) - 0.00001 * w end
local a, w = 1, 0
for _ = 1, {steps} do
  local da, dw = rates(a, w)
  da, dw = rates(a + 0.0005 * da, w + 0.0005 * dw)
  a, w = a + 0.001 * da, w + 0.001 * dw
end
answer = a * a + w * w""",
    )


def knapsack(scale: float) -> Twins:
    items = round(1500 * scale)
    return program(
        "",
        f"""MAX(REDUCE(SEQUENCE(5001, 1, 0, 0), SEQUENCE({items}), LAMBDA(best, i, LET(
  weight, MOD(i * 37, 91) + 5, worth, MOD(i * i, 83) + 1,
  MAP(SEQUENCE(5001), LAMBDA(room,
    IF(room > weight, MAX(INDEX(best, room), INDEX(best, room - weight) + worth), INDEX(best, room))))))))""",
        f"""local best = {{}}
for room = 1, 5001 do best[room] = 0 end
for i = 1, {items} do
  local weight, worth, new = i * 37 % 91 + 5, i * i % 83 + 1, {{}}
  for room = 1, 5001 do
    new[room] = room > weight and math.max(best[room], best[room - weight] + worth) or best[room]
  end
  best = new
end
answer = best[5001]""",
    )


def card_numbers(count: int) -> list[str]:
    draw = random.Random(2)
    return ["No " + "".join(draw.choice("0123456789") for _ in range(16)) for _ in range(count)]


def luhn(scale: float) -> Twins:
    rows = round(100_000 * scale)
    return program(
        f"""table A1 from "data.csv"
function IS_VALID(card) = MOD(REDUCE(0, SEQUENCE(16), LAMBDA(total, i, LET(
  digit, CODE(MID(card, i + 3, 1)) - 48, doubled, IF(ISODD(i), 2 * digit, digit),
  total + IF(doubled > 9, doubled - 9, doubled)))), 10) = 0
B1:B{rows} = IS_VALID(A1)""",
        "COUNTIF(B:B, TRUE)",
        """for card in io.lines("data.csv") do
  local total = 0
  for i = 1, 16 do
    local digit = card:byte(i + 3) - 48
    local doubled = i % 2 == 1 and 2 * digit or digit
    total = total + (doubled > 9 and doubled - 9 or doubled)
  end
  if total % 10 == 0 then answer = answer + 1 end
end""",
        card_numbers(rows),
    )


def caesar(scale: float) -> Twins:
    rows = round(20_000 * scale)
    draw = random.Random(3)
    lines = ["".join(draw.choice("abcdefghijklmnopqrstuvwxyz  ") for _ in range(40)).join("xx") for _ in range(rows)]
    return program(
        f"""table A1 from "data.csv"
function SHIFTED(text, by) = CONCATENATE(MAP(SEQUENCE(LEN(text)), LAMBDA(i, LET(
  c, MID(text, i, 1), IF(c = " ", c, CHAR(97 + MOD(CODE(c) - 97 + by, 26)))))))
B1:B{rows} = FIND("e", SHIFTED(A1, 5) & "e")""",
        "SUM(B:B)",
        """for text in io.lines("data.csv") do
  local out = {}
  for i = 1, #text do
    local c = text:sub(i, i)
    out[i] = c == " " and c or string.char(97 + (c:byte() - 97 + 5) % 26)
  end
  answer = answer + (table.concat(out) .. "e"):find("e", 1, true)
end""",
        lines,
    )


def bisection(scale: float) -> Twins:
    count = round(200_000 * scale)
    return program(
        """function PLACE(sorted, key, low, high) = IF(low >= high, low, LET(middle, INT((low + high) / 2),
  IF(INDEX(sorted, middle) < key, PLACE(sorted, key, middle + 1, high), PLACE(sorted, key, low, middle))))""",
        f"""LET(squares, ARRAYFORMULA(SEQUENCE(50000) ^ 2),
  SUM(MAP(SEQUENCE({count}), LAMBDA(i, PLACE(squares, MOD(i * 7919, 50000) * 49999, 1, 50000)))))""",
        f"""local squares = {{}}
for i = 1, 50000 do squares[i] = i * i end
local function place(sorted, key, low, high)
  if low >= high then return low end
  local middle = math.floor((low + high) / 2)
  if sorted[middle] < key then return place(sorted, key, middle + 1, high) end
  return place(sorted, key, low, middle)
end
for i = 1, {count} do answer = answer + place(squares, i * 7919 % 50000 * 49999, 1, 50000) end""",
    )


def quicksort(scale: float) -> Twins:
    count = round(100_000 * scale)
    return program(
        """function ORDERED(xs) = IF(ROWS(xs) < 2, xs, LET(pivot, INDEX(xs, INT(ROWS(xs) / 2)),
  same, FILTER(xs, xs = pivot),
  front, IF(MIN(xs) < pivot, VSTACK(ORDERED(FILTER(xs, xs < pivot)), same), same),
  IF(MAX(xs) > pivot, VSTACK(front, ORDERED(FILTER(xs, xs > pivot))), front)))""",
        f"SUMPRODUCT(ORDERED(ARRAYFORMULA(MOD(SEQUENCE({count}) ^ 2, 1000003))), SEQUENCE({count}))",
        f"""local function ordered(xs)
  if #xs < 2 then return xs end
  local pivot, less, same, more = xs[math.floor(#xs / 2)], {{}}, {{}}, {{}}
  for _, x in ipairs(xs) do
    local part = x < pivot and less or x > pivot and more or same
    part[#part + 1] = x
  end
  local all = {{}}
  for _, part in ipairs({{ordered(less), same, ordered(more)}}) do
    for _, x in ipairs(part) do all[#all + 1] = x end
  end
  return all
end
local xs = {{}}
for i = 1, {count} do xs[i] = i * i % 1000003 end
for i, x in ipairs(ordered(xs)) do answer = answer + i * x end""",
    )


def life(scale: float) -> Twins:
    turns = round(300 * scale)
    return program(
        """function TURN(board) = MAKEARRAY(64, 64, LAMBDA(r, c, LET(
  at, LAMBDA(down, across, INDEX(board, MOD(r + down - 1, 64) + 1, MOD(c + across - 1, 64) + 1)),
  near, at(-1, -1) + at(-1, 0) + at(-1, 1) + at(0, -1) + at(0, 1) + at(1, -1) + at(1, 0) + at(1, 1),
  IF(OR(near = 3, AND(near = 2, at(0, 0) = 1)), 1, 0))))""",
        f"""SUM(REDUCE(MAKEARRAY(64, 64, LAMBDA(r, c, N(MOD(r * r * 7 + c * c * c + r * c, 11) < 4))),
  SEQUENCE({turns}), LAMBDA(board, i, TURN(board))))""",
        f"""local function make(item)
  local rows = {{}}
  for r = 1, 64 do rows[r] = {{}} for c = 1, 64 do rows[r][c] = item(r, c) end end
  return rows
end
local board = make(function(r, c) return (r * r * 7 + c * c * c + r * c) % 11 < 4 and 1 or 0 end)
local function at(r, c) return board[(r - 1) % 64 + 1][(c - 1) % 64 + 1] end
local function cell(r, c)
  local near = at(r - 1, c - 1) + at(r - 1, c) + at(r - 1, c + 1) + at(r, c - 1) + at(r, c + 1)
    + at(r + 1, c - 1) + at(r + 1, c) + at(r + 1, c + 1)
  return (near == 3 or near == 2 and at(r, c) == 1) and 1 or 0
end
for _ = 1, {turns} do board = make(cell) end
for r = 1, 64 do for c = 1, 64 do answer = answer + board[r][c] end end""",
    )


def income_tax(scale: float) -> Twins:
    """Named functions filled down, and a balance that each row takes from the one above."""
    rows = round(1_000_000 * scale)
    return program(
        f"""function TAX(pay) = IFS(pay <= 12000, 0, pay <= 50000, (pay - 12000) * 0.2,
  TRUE, 7600 + (pay - 50000) * 0.4)
function NET(pay) = MAX(0, pay - TAX(pay) - MIN(pay * 0.08, 4000))
A2:A{rows + 1} = MOD(ROW() * 7919, 120000)
B1: 0
B2:B{rows + 1} = B1 * 0.999 + NET(A2) / 12""",
        f"SUM(B2:B{rows + 1})",
        f"""local function tax(pay)
  if pay <= 12000 then return 0 elseif pay <= 50000 then return (pay - 12000) * 0.2 end
  return 7600 + (pay - 50000) * 0.4
end
local function net(pay) return math.max(0, pay - tax(pay) - math.min(pay * 0.08, 4000)) end
local a, b = {{0}}, {{0}}
for row = 2, {rows + 1} do a[row] = row * 7919 % 120000 end
for row = 2, {rows + 1} do b[row] = b[row - 1] * 0.999 + net(a[row]) / 12 end
for _, balance in ipairs(b) do answer = answer + balance end""",
    )


def nearest(scale: float) -> Twins:
    """The distance from each point to the nearest of 100 centres."""
    count = round(50_000 * scale)
    return program(
        """function POINTS(n, k) = MAKEARRAY(n, 2, LAMBDA(i, j, MOD(i * i * k + i * j * 977, 1009)))
function NEAREST(p, centres) = MIN(BYROW(centres, LAMBDA(c, SQRT(SUMSQ(ARRAYFORMULA(c - p))))))""",
        f"LET(centres, POINTS(100, 5), SUM(BYROW(POINTS({count}, 3), LAMBDA(p, NEAREST(p, centres)))))",
        f"""local function points(n, k)
  local all = {{}}
  for i = 1, n do all[i] = {{(i * i * k + i * 977) % 1009, (i * i * k + i * 2 * 977) % 1009}} end
  return all
end
local centres = points(100, 5)
for _, p in ipairs(points({count}, 3)) do
  local least = math.huge
  for _, c in ipairs(centres) do least = math.min(least, math.sqrt((c[1] - p[1]) ^ 2 + (c[2] - p[2]) ^ 2)) end
  answer = answer + least
end""",
    )


PROGRAMS: dict[str, Callable[[float], Twins]] = {
    workload.__name__: workload
    for workload in (
        *(euclid, takeuchi, newton, pendulum, knapsack, luhn),
        *(caesar, bisection, quicksort, life, income_tax, nearest),
    )
}
