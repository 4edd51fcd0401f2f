"""What an audit costs: python tests/benchmarks/audit.py [speed] [growth]

speed   40 fixes in a project whose suite takes over 10 s, beside a script that undoes each fix
        and runs the suite with -x. Both are whole processes on the same cores.
growth  the time and memory for 100 fixes and for 1,000.

One fix in three has no test that catches it.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

FIXES_A_MODULE = 10
CODE = "def pages_{n}(total):\n    return {body}\n\n\n"
BROKEN, FIXED = "total // {size}", "-(-total // {size})"
TEST = "def test_{n}():\n    work()\n    assert lib.pages_{n}({total}) == 1\n\n\n"
HEAD = "from shop import part_{module} as lib\n\n\ndef work():\n    sum(range({work}))\n\n\n"
ENVIRONMENT = {**os.environ, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTHONDONTWRITEBYTECODE": ""}


def is_guarded(n):
    return n % 3 != 0


def module_files(module, fixed_up_to, work):
    code, tests = "", HEAD.format(module=module, work=work)
    for n in range(module * FIXES_A_MODULE, (module + 1) * FIXES_A_MODULE):
        size = n + 2
        body = FIXED if n <= fixed_up_to else BROKEN
        code += CODE.format(n=n, body=body.format(size=size))
        catches = n <= fixed_up_to and is_guarded(n)
        tests += TEST.format(n=n, total=1 if catches else size)
    return {f"shop/part_{module}.py": code, f"tests/test_{module}.py": tests}


def write_project(root, fixes, work):
    """A history with a commit for each fix. `work` is how long each test takes."""
    first = {"pytest.ini": "[pytest]\npythonpath = .\n", "shop/__init__.py": ""}
    first[".gitignore"] = "__pycache__\n.pytest_cache\n"
    for module in range(fixes // FIXES_A_MODULE):
        first.update(module_files(module, -1, work))
    commits = [("Start", first)]
    commits += [(f"Fix {n}", module_files(n // FIXES_A_MODULE, n, work)) for n in range(fixes)]
    stream = ""
    for message, files in commits:
        stream += "commit refs/heads/main\ncommitter Benchmark <b@example.invalid> 0 +0000\n"
        stream += f"data {len(message)}\n{message}\n"
        for path, text in files.items():
            stream += f"M 100644 inline {path}\ndata {len(text)}\n{text}\n"
    git(root, "init", "--quiet", "--initial-branch=main")
    git(root, "fast-import", "--quiet", text=stream)
    git(root, "checkout", "--quiet", "--force", "main")


def git(root, *words, text=""):
    return subprocess.check_output(["git", *words], cwd=root, input=text, text=True)


def suite_passes(root, *options):
    command = [sys.executable, "-m", "pytest", "-q", *options]
    return subprocess.run(command, cwd=root, env=ENVIRONMENT, capture_output=True).returncode == 0


def ours(root, fixes):
    """Gives the peak memory of the largest process, in MB."""
    command = [sys.executable, "-m", "pytest_failuremap", "audit", "--json", f"--max={fixes}"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, cwd=root, env=ENVIRONMENT, **pipes) as process:
        found = json.load(process.stdout)["fixes"]
        _, _, usage = os.wait4(process.pid, 0)
    wanted = ["guarded" if is_guarded(n) else "unguarded" for n in reversed(range(fixes))]
    assert [fix["verdict"] for fix in found] == wanted
    return usage.ru_maxrss / 1024


def script(root, fixes):
    for n in range(fixes):
        diff = git(root, "show", "--unified=1", f"HEAD~{fixes - 1 - n}", "--", "shop")
        git(root, "apply", "--reverse", text=diff)
        assert suite_passes(root, "-x") != is_guarded(n)
        git(root, "checkout", "--quiet", ".")


def timed(function, *arguments):
    start = time.perf_counter()
    result = function(*arguments)
    return time.perf_counter() - start, result


def speed(fixes=40):
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder)
        unit, _ = timed(sum, range(10**7))
        write_project(root, fixes, work=int(10**7 * 12 / fixes / unit))
        suite_time, _ = timed(suite_passes, root)
        our_time, _ = timed(ours, root, fixes)
        script_time, _ = timed(script, root, fixes)
    print(f"{fixes} fixes, and a suite of {suite_time:.1f} s")
    print(f"  failuremap audit  {our_time:6.1f} s")
    print(f"  the script        {script_time:6.1f} s")
    print(f"  ours is {script_time / our_time:.1f} times as fast")


def growth():
    for fixes in (100, 1000):
        with tempfile.TemporaryDirectory() as folder:
            write_project(Path(folder), fixes, work=0)
            seconds, megabytes = timed(ours, Path(folder), fixes)
        print(f"{fixes:5,} fixes  {seconds:6.1f} s  {megabytes:4.0f} MB")


if __name__ == "__main__":
    for name in sys.argv[1:] or ["speed", "growth"]:
        {"speed": speed, "growth": growth}[name]()
