"""What a move of a shadow contract costs: python tests/benchmarks/shadow.py

Plays one game between trivial engines, with the shadow in Python and then in Node, at several
lengths. It times the game's check alone: the code is loaded, and Node started, beforehand.
"""

import statistics
import tempfile
import time
from pathlib import Path

from pytest_failuremap._kinds.shadow.contract import ShadowContract
from pytest_failuremap._model.document import Document
from pytest_failuremap._project.context import Context
from pytest_failuremap._project.settings import Settings

LENGTHS = (1_000, 4_000, 16_000, 64_000)
ROUNDS = 5

PYTHON = """
def start(): return {"total": 0}
def apply(engine, move):
    engine["total"] += move
    return engine["total"]
def observe(engine): return engine
def moves(engine): return [1, 2, 3]
"""
JAVASCRIPT = """
export const start = () => ({ total: 0 });
export const apply = (engine, move) => (engine.total += move);
export const observe = (engine) => engine;
"""


def side(file):
    return {key: f"{file}:{key}" for key in ("start", "apply", "observe")}


def moves_a_second(folder, shadow, length):
    data = {
        "failuremap": "shadow",
        "id": "counter",
        "canonical": side("counter.py"),
        "shadow": side(shadow),
        "playouts": {"moves": "counter.py:moves", "games": 1, "max_moves": length},
    }
    with Context(Settings(folder)) as context:
        contract = ShadowContract(Document(data, folder / "c.yaml", "c.yaml"), context)
        game = next(contract.checks())
        _ = contract.plays.playouts
        began = time.perf_counter()
        result = game.judge()
        seconds = time.perf_counter() - began
    assert result.tally["matched"] == length, result
    return length / seconds


def main():
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "counter.py").write_text(PYTHON)
        (folder / "counter.mjs").write_text(JAVASCRIPT)
        print(f"Moves a second, the median of {ROUNDS} games")
        print(f"{'length':>8} {'Python':>8} {'Node':>8} {'Node/Python':>12}")
        for length in LENGTHS:
            rates = {"counter.py": [], "counter.mjs": []}
            for _ in range(ROUNDS):
                for shadow, found in rates.items():
                    found.append(moves_a_second(folder, shadow, length))
            python, node = map(statistics.median, rates.values())
            print(f"{length:>8,} {python:>8,.0f} {node:>8,.0f} {node / python:>12.2f}", flush=True)


if __name__ == "__main__":
    main()
