import textwrap

import pytest

from pytest_failuremap._kinds.case.authoring.rename import renamed
from pytest_failuremap._kinds.case.authoring.slice import extract, text_of
from pytest_failuremap._source.script import Script


def lifted(source, name="f"):
    script = Script(textwrap.dedent(source), "module")
    return renamed(text_of(script, extract(script.statements, name)), name, "solve")


def test_only_what_the_function_needs_comes_along():
    source = '''\
        """A module."""
        from __future__ import annotations
        import os, math
        import missing
        value = missing.load()
        # In cents.
        LIMIT = 5; OTHER = 6
        # Never negative.
        def clamp(x):
            return min(x, LIMIT)
        def unused(): ...
        def f(value):
            return clamp(math.ceil(value))
        if __name__ == "__main__":
            LIMIT = int(input())
        '''
    assert lifted(source) == textwrap.dedent("""\
        from __future__ import annotations
        import math
        LIMIT = 5

        # Never negative.
        def clamp(x):
            return min(x, LIMIT)

        def solve(value):
            return clamp(math.ceil(value))
        """)


@pytest.mark.parametrize(
    "source",
    [
        "T = {}\nT['a'] = 7\ndef f(): return T['a']",
        "T = {}\nT.update(a=7)\ndef f(): return T['a']",
        "T = []\nfor n in range(8):\n    T.append(n)\ndef f(): return T[-1]",
        "T = 3\nT += 4\ndef f(): return T",
        "def f(x=0): return 7 if x == 3 else f(x + 1)",
        "D = 7\ndef f(x=D): return x",
        "def f(): return later()\ndef later(): return 7",
        "class C:\n    n = 7\ndef f(): return [C.n for _ in 'x'][0]",
        "try:\n    from nowhere import n\nexcept ImportError:\n    n = 7\ndef f(): return n",
        "from math import *\ndef f(): return floor(7.5)",
        "T = []\ndef add(g): T.append(g)\n@add\ndef g(): return 7\ndef f(): return T[0]()",
        "T = []\ndef fill(t): t.append(7)\nfill(T)\ndef f(): return T[0]",
        "def load():\n    global T\n    T = 7\nload()\ndef f(): return T",
        "import functools\n@functools.singledispatch\ndef g(x): return 0\n"
        "@g.register\ndef _(x: int): return 7\ndef f(): return g(1)",
        "def g(): return 6\ndef f(): return 0\nf = lambda: g() + 1",
        "def solve(): return 6\ndef f(): return solve() + 1",
        "N = 3\ndef check(N): return N + 1\ndef f(): return check(N=N) + N",
        "class C:\n    def check(self): return 7\ndef check(): return C().check()\nf = check",
    ],
)
def test_the_function_behaves_as_it_did_in_its_module(source):
    namespace = {}
    exec(lifted(source), namespace)
    assert namespace["solve"]() == 7
    assert not namespace.keys() & {"N", "check"}


def test_a_method_comes_with_its_class():
    namespace = {}
    exec(lifted("class C:\n    @staticmethod\n    def m(): return 7", "C.m"), namespace)
    assert namespace["solve"]() == 7
