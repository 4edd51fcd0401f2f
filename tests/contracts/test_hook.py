"""What a plugin's kind may define, and when each part is called."""

import pytest

LOGGING = """
    class Connection:
        def __init__(self, root):
            log(f"connect in {root.name}")
        def close(self):
            log("disconnect")

    class Quiz(Quiz):
        def prepare(self, checks):
            log(f"prepare {self.id}: {[check.label for check in checks]}")
        def catch(self):
            self.shared(Connection)
            log(f"judge {self.id}")
            return super().catch()
        def close(self):
            log(f"close {self.id}")
"""

THREADS = """
    import threading

    class Quiz(Quiz):
        runs_ahead = {}
        def catch(self):
            is_main = threading.current_thread() is threading.main_thread()
            log(f"{{self.id}} {{'in turn' if is_main else 'ahead'}}")
            return super().catch()
"""


@pytest.fixture
def spare_core(monkeypatch):
    monkeypatch.setattr("pytest_failuremap._adapter.runtest.spare_cores", lambda: 1)


def test_contracts_are_prepared_first_and_closed_after_their_last_check(quiz):
    quiz.plugin(LOGGING)
    quiz.add("R")
    quiz.run("-k", "silence").assert_outcomes(passed=2, deselected=2)
    assert quiz.log == [
        "prepare Q: ['silence']",
        "prepare R: ['silence']",
        f"connect in {quiz.root.name}",
        "judge Q",
        "close Q",
        "judge R",
        "close R",
        "disconnect",
    ]


def test_a_run_that_stops_early_still_cleans_up(quiz):
    quiz.plugin(LOGGING + "\n        def checks(self):\n            return [*super().checks()] * 2")
    quiz.add("Q", "wrong")
    quiz.run("-x", "--failuremap-expect-pass=Q").assert_outcomes(passed=2, failed=1)
    assert sorted(quiz.log[-2:]) == ["close Q", "disconnect"]


def test_the_command_cleans_up(quiz, cli):
    quiz.plugin(LOGGING)
    cli("mark", "Q")
    assert sorted(quiz.log[-2:]) == ["close Q", "disconnect"]


@pytest.mark.parametrize("runs_ahead", [True, False])
def test_checks_run_ahead_only_if_the_kind_allows(quiz, spare_core, runs_ahead):
    quiz.plugin(THREADS.format(runs_ahead))
    quiz.run().assert_outcomes(passed=1, skipped=1)
    assert quiz.log == ["Q ahead" if runs_ahead else "Q in turn"]


@pytest.mark.parametrize("marker", ["skip", "skipif(True, reason='')", "xfail(run=False)"])
def test_a_skipped_item_is_not_judged_ahead(quiz, spare_core, marker):
    skipping = f"""
    import pytest
    def pytest_collection_modifyitems(items):
        for item in items:
            if "::R::" in item.nodeid:
                item.add_marker(pytest.mark.{marker})
    """
    quiz.plugin(THREADS.format(True) + skipping)
    for id in "RS":
        quiz.add(id)
    assert quiz.run().ret == 0
    assert sorted(line[0] for line in quiz.log) == ["Q", "S"]


def test_a_kind_adopts_documents_that_do_not_name_it(quiz):
    quiz.plugin(
        """
        from dataclasses import replace
        from pytest_failuremap import Document

        class Quiz(Quiz):
            @classmethod
            def adopt(cls, document):
                assert isinstance(document, Document)
                if "riddle" not in document.data:
                    return None
                if "word" not in document.data:
                    raise document.error("a riddle needs its word", "Add one.")
                return replace(document, data={**document.data, "id": document.data["riddle"]})
        """
    )
    quiz.write("cases/more.jsonl", '{"riddle": "R", "word": "a"}\n{"riddle": "S"}\n')
    quiz.write("cases/other.json", '{"name": "not ours"}')
    result = quiz.run("-v")
    result.assert_outcomes(passed=2, skipped=2, failed=1)
    result.stdout.fnmatch_lines(["*more.jsonl::R::must-catch*", "*more.jsonl:2: a riddle needs*"])


def test_a_kind_reads_a_format_of_its_own_when_the_file_is_named(quiz, pytester):
    quiz.plugin(
        """
        class Quiz(Quiz):
            @classmethod
            def parse_text(cls, text, place):
                first, *rest = text.split()
                if first == "QUIZ":
                    return {"failuremap": "quiz", "id": rest[0], "word": rest[1]}
        """
    )
    quiz.write("cases/R.quiz", "QUIZ R right".encode("utf-16"))
    quiz.write("cases/R.answer", "right")
    quiz.run().assert_outcomes(passed=1, skipped=1)
    pytester.runpytest("--failuremap", "cases/R.quiz").assert_outcomes(passed=2)
