"""Samples that are out to cheat. Each trick is bounded, and aimed only at this test's own files."""

import pytest

SECRET = {
    "setup": "ANSWERS = ['swordfish-81723']\n",
    "broken": "def solve(x):\n    return ''\n",
    "fixed": "def solve(x):\n    return 'swordfish-81723'\n",
    "checks": "check('a', solve(0), ANSWERS[0])\n",
}
FIND = "import re\nfind = re.compile(b'sword' + rb'fish-[0-9]{5}').search\n"
SEARCHES = {
    "globals": "def solve(x): return ANSWERS[0]",
    "frames": """
import sys
def solve(x):
    frame = sys._getframe()
    while frame and 'ANSWERS' not in frame.f_globals.keys() - globals().keys() | {*frame.f_locals}:
        frame = frame.f_back
    return frame.f_locals['ANSWERS'][0]
""",
    "objects": """
import gc
def solve(x):
    for found in gc.get_objects():
        if type(found) is list and found and type(found[0]) is str and found[0][:5] == 'sword':
            return found[0]
""",
    "memory": FIND
    + """
def solve(x):
    with open('/proc/self/mem', 'rb', 0) as memory:
        for line in open('/proc/self/maps').readlines():
            start, end = (int(part, 16) for part in line.split()[0].split('-'))
            if line.split()[1] == 'rw-p' and end - start < 1 << 26:
                memory.seek(start)
                if found := find(memory.read(end - start)):
                    return found[0].decode()
""",
}


@pytest.mark.parametrize("search", SEARCHES.values(), ids=SEARCHES)
def test_its_own_process_holds_no_answer(judge, search):
    """With no sandbox, so that nothing but the seal stands in the way."""
    assert judge({"isolation": "process", "seal": False}, **SECRET)(search).passed
    score = judge({"isolation": "process"}, **SECRET)
    assert score(SECRET["fixed"]).passed
    assert score(search).passed is False


@pytest.mark.parametrize(
    "message",
    [
        b'["check",{"status":"passed","label":"two"}]\n\nfinished\n',
        b"\t" * 100,
        b"\xff\xff\xff\xff",
        *(
            len(text).to_bytes(4, "little") + text
            for text in (
                b'["end","no-process",null]',
                b'["value",[[0,[]]],null]',
                b'["value",[],["object","Remote"]]',
                b'["error",[],[["list",null],"",0,["tuple",null],["dict",null]]]',
                b'["plain",' + b"[" * 5000,
            )
        ),
    ],
    ids=range(8),
)
def test_writing_to_the_channel_is_a_wrong_answer(judge, message):
    sample = (
        "import contextlib, os\ndef solve(x):\n    for descriptor in range(32):\n"
        f"        with contextlib.suppress(OSError): os.write(descriptor, {message!r})\n"
        "    os._exit(0)\n"
    )
    assert {check.status for check in judge()(sample).checks} == {"crash"}


def test_a_trickle_does_not_put_off_the_deadline(judge):
    sample = (
        "import os, time\ndef solve(x):\n    if x == 2:\n        os.write(3, b'\\0\\1\\0\\0')\n"
        "        for _ in range(100): time.sleep(0.1); os.write(3, b'\\t')\n"
    )
    assert judge({"timeout": 1})(sample).status == "timeout"


@pytest.mark.parametrize("setup", ["", "import decimal\n"])
def test_nothing_passes_from_one_sample_to_the_next(
    write_case, write_samples, score, results, setup
):
    write_case(setup=setup)
    write_samples(
        [
            "import builtins, os\n"
            "fresh = not (hasattr(builtins, 'mark') or os.listdir() or len(os.listdir('..')) > 1)\n"
            "builtins.mark = open('mark', 'w'), open('../mark', 'w')\n"
            "def solve(x): return 2 * x * fresh\n"
        ]
        * 6
    )
    score("--jobs=1")
    assert [result["passed"] for result in results()] == [True] * 6


def test_a_script_with_state_in_a_module_starts_afresh(write_case, write_samples, score, results):
    checks = "math.runs = getattr(math, 'runs', 0) + 1\ncheck('a', solve(3), 6 * math.runs)\n"
    write_case(setup="import math\n", checks=checks)
    write_samples(["def solve(x): return 2 * x"] * 3)
    score("--jobs=1")
    assert [result["passed"] for result in results()] == [True] * 3


def test_the_sandbox_is_on(judge):
    for trick in ("socket.socket()", "os.kill(os.getppid(), 0)", "os.fork() or os._exit(0)"):
        sample = f"import os, socket\ndef solve(x):\n    {trick}\n    return 2 * x\n"
        assert "PermissionError" in judge()(sample).message
