import math
import random
import struct
import subprocess

import pytest

from pytest_failuremap._kinds.fairness.engine import lcg
from pytest_failuremap._kinds.fairness.engine.js_numbers import js_number

SPELL_IN_NODE = """
const bytes = require("node:fs").readFileSync(0);
const lines = [];
for (let at = 0; at < bytes.length; at += 8) lines.push(String(bytes.readDoubleLE(at)));
console.log(lines.join("\\n"));
"""


@pytest.mark.parametrize(
    ("number", "text"),
    [
        (336.0, "336"),
        (-0.0, "0"),
        (1e-5, "0.00001"),
        (-1.5e-6, "-0.0000015"),
        (1e-7, "1e-7"),
        (1.2345e16, "12345000000000000"),
        (1e20, "100000000000000000000"),
        (1e21, "1e+21"),
        (5e-324, "5e-324"),
        (math.nan, "NaN"),
        (-math.inf, "-Infinity"),
    ],
)
def test_spelling(number, text):
    assert js_number(number) == text


def test_spelling_equals_nodes_on_100_000_doubles(node):
    chance = random.Random(20260726)
    numbers = [float(f"1e{power}") for power in range(-323, 309)]
    numbers += [2.0**power for power in range(-1074, 1024)]
    numbers += [math.nextafter(n, side) for n in numbers for side in (0, math.inf)]
    numbers += struct.unpack("<50000d", chance.randbytes(8 * 50_000))
    while len(numbers) < 100_000:
        digits = round(chance.uniform(-10, 10), chance.randrange(17))
        numbers.append(digits * 10.0 ** chance.randrange(-10, 24))
    packed = struct.pack(f"<{len(numbers)}d", *numbers)
    spelt = subprocess.check_output([node, "-e", SPELL_IN_NODE], input=packed).decode().split()
    assert [(n, text) for n, text in zip(numbers, spelt, strict=True) if js_number(n) != text] == []


def test_the_lcg_gives_the_known_states():
    states = [value * 2**32 for value in lcg.draws(20260726, 3)]
    assert states == [1415641181, 1768267288, 2213382807]


def test_skipping_draws_equals_taking_them():
    assert lcg.draws(7, 3, skip=12_345) == lcg.draws(7, 12_348)[-3:]
