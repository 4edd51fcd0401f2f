"""How the command finds a plugin's kinds and commands."""

import sys

import pytest

COMMAND = """
    \"\"\"Print 100% of a quiz's word.\"\"\"
    def add_arguments(parser):
        parser.add_argument("id")
    def run(args, workspace):
        print(workspace.find(args.id).data["word"], len(list(workspace.contracts())))
        return 1
"""


@pytest.fixture
def failuremap(pytester):
    """The command in a process of its own, since it imports plugins."""
    return lambda *args: pytester.run(sys.executable, "-m", "pytest_failuremap", *args)


def test_without_the_ini_key_the_kind_is_unknown(quiz, pytester, failuremap):
    pytester.makeini("[pytest]")
    failuremap("list").stderr.fnmatch_lines(["*there is no kind `quiz`*failuremap_plugins*"])
    assert failuremap("list", "--plugin=conftest.py").ret == 0


def test_a_file_that_is_named_twice_loads_once(quiz, failuremap):
    assert failuremap("--plugin=conftest.py", "list", "--plugin=./conftest.py").ret == 0


def test_the_ini_key_takes_a_module_that_imports_the_project(quiz, pytester, failuremap):
    pytester.makeini("[pytest]\npythonpath = src\nfailuremap_plugins = shop.kinds")
    quiz.write("src/shop/__init__.py", "NAME = 1")
    quiz.plugin("from . import NAME", name="src/shop/kinds.py")
    failuremap("list").stdout.fnmatch_lines(["Q *quiz *open"])


@pytest.mark.parametrize(
    ("word", "message"),
    [
        ("gone.py", "*gone.py: this is not a Python file. Check failuremap_plugins."),
        ("gone", "error: the plugin gone does not load: ModuleNotFoundError*"),
        ("bad.py", "*bad.py does not load: ZeroDivisionError*"),
    ],
)
def test_a_plugin_that_does_not_load_is_an_error(quiz, pytester, failuremap, word, message):
    pytester.makeini(f"[pytest]\nfailuremap_plugins = {word}")
    quiz.write("bad.py", "1 / 0")
    result = failuremap("list")
    assert result.ret == 2
    result.stderr.fnmatch_lines([message])


def test_an_installed_plugin_serves_pytest_and_the_command(quiz, pytester, failuremap, monkeypatch):
    pytester.makeini("[pytest]")
    (quiz.root / "conftest.py").unlink()
    quiz.plugin(name="site/pytest_quiz.py")
    info = "site/pytest_quiz-1.dist-info"
    quiz.write(f"{info}/METADATA", "Metadata-Version: 2.1\nName: pytest-quiz\nVersion: 1\n")
    quiz.write(f"{info}/entry_points.txt", "[pytest11]\nquiz = pytest_quiz\n")
    monkeypatch.setenv("PYTHONPATH", str(quiz.root / "site"))
    quiz.add("Q", "right")
    assert failuremap("mark", "Q").ret == 0
    pytester.runpytest_subprocess("--failuremap", "cases").assert_outcomes(passed=2)


@pytest.mark.parametrize("module", ["'reveal'", "__import__('reveal')"])
def test_a_kind_adds_a_command(quiz, failuremap, module):
    quiz.write("reveal.py", COMMAND)
    quiz.plugin(f"Quiz.commands = dict(reveal={module}, list={module})")
    result = failuremap("reveal", "Q")
    assert (result.ret, result.outlines) == (1, ["right 1"])
    failuremap("--help").stdout.fnmatch_lines(["*list *List contracts*", "*reveal *Print 100% of*"])


def test_a_module_that_is_no_command_is_an_error(quiz, failuremap):
    quiz.plugin("Quiz.commands = dict(reveal='json')")
    failuremap("reveal").stderr.fnmatch_lines(["error: the module of the command `reveal` is*"])


def test_a_kind_may_use_the_name_commands_for_something_else(quiz, failuremap):
    quiz.plugin("Quiz.commands = lambda self: []")
    assert failuremap("--help").ret == 0
