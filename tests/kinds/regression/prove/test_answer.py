"""The words, exit codes and text of `failuremap prove`."""

import pytest

EVERY_KIND_OF_TEST = """
    def test_a_cent_short():
        assert cost(49) == 5


    @pytest.mark.skip(reason="needs a printer")
    def test_skipped():
        assert cost(50) == 0


    @pytest.mark.xfail
    def test_xfailed():
        assert cost(50) == 1


    @pytest.fixture
    def free_order():
        assert cost(50) == 0


    def test_in_set_up(free_order):
        pass


    def test_new_name():
        assert shipping.is_free(50)
"""


def test_the_answer_to_a_reviewer(shop):
    shop.fix_with_test()
    shop.fix_banner()
    shop.append(shop.TESTS, "def test_a_cent_short():\n    assert cost(49) == 5")
    ran = shop.prove()
    assert ran.code == 0
    assert ran.out.splitlines() == [
        "Proven: 1 test catches the bug.",
        "",
        "  catches            tests/test_shipping.py::test_threshold",
        "                     AssertionError: assert 5 == 0  (tests/test_shipping.py:12)",
        "  passes-either-way  tests/test_shipping.py::test_a_cent_short",
        "",
        "No test notices 1 of the fix's 2 parts:",
        "  shop/shipping.py:banner  (line 6)",
        "",
        "To keep it proven on every run, add --save.",
    ]


def test_each_changed_test_gets_its_word(shop):
    shop.fix_with_test()
    shop.append(shop.CODE, "def is_free(total):\n    return cost(total) == 0")
    shop.append(shop.TESTS, EVERY_KIND_OF_TEST)
    answer = shop.answer()
    assert answer["words"] == {
        "test_threshold": "catches",
        "test_a_cent_short": "passes-either-way",
        "test_skipped": "no-evidence",
        "test_xfailed": "no-evidence",
        "test_in_set_up": "no-evidence",
        "test_new_name": "catches",
    }
    assert list(answer["reasons"].values()) == [
        "it was skipped (needs a printer)",
        "it is marked xfail",
        "without the fix it failed in set-up or teardown",
    ]
    assert (answer["exit"], answer["proven"], answer["unnoticed"]) == (0, True, [])
    assert answer["parts"] == ["shop/shipping.py:cost"]


def test_a_test_that_passes_either_way_proves_nothing(shop):
    shop.fix()
    shop.append(shop.TESTS, "def test_a_cent_short():\n    assert cost(49) == 5")
    answer = shop.answer()
    assert (answer["exit"], answer["proven"]) == (1, False)
    assert answer["summary"] == "Not proven: no test catches the bug."
    assert answer["unnoticed"] == ["shop/shipping.py:cost"]


def test_a_fix_with_no_test(shop):
    shop.fix()
    ran = shop.prove()
    assert ran.code == 1
    assert ran.out.startswith("Not proven: no test changed.")
    assert "name one with --test" in ran.out


def test_one_failing_test_outweighs_a_catch(shop):
    shop.fix_with_test()
    shop.append(shop.TESTS, "def test_wrong():\n    assert cost(1) == 0")
    answer = shop.answer("--save")
    assert answer["words"] == {"test_threshold": "catches", "test_wrong": "fails-with-fix"}
    assert (answer["exit"], answer["proven"], answer["saved"]) == (1, False, None)
    assert not (shop.root / "cases").exists()


def test_a_changed_module_that_does_not_load_fails_with_the_fix(shop):
    shop.fix_with_test()
    shop.write("tests/test_other.py", "import no_such_library\ndef test_other(): pass\n")
    answer = shop.answer()
    assert answer["tests"]["tests/test_other.py"] == "fails-with-fix"
    assert answer["exit"] == 1


def test_every_part_makes_an_unnoticed_part_a_failure(shop):
    shop.fix_with_test()
    shop.fix_banner()
    answer = shop.answer("--every-part")
    assert (answer["exit"], answer["proven"]) == (1, False)
    assert answer["unnoticed"] == ["shop/shipping.py:banner"]

    shop.append(shop.TESTS, 'def test_banner():\n    assert "from" in shipping.banner()')
    ran = shop.prove("--every-part")
    assert ran.code == 0
    assert "Each of the fix's 2 parts is noticed" in ran.out


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        ("README.md", "Shipping is free.", "only docs or packaging changed"),
        ("shop/shipping.py", "# The rates of 2020.", "only comments, layout or types changed"),
        ("shop/shipping.py", "def tax(total):\n    return total / 5", "only new code changed"),
        ("shop/tax.py", "RATE = 0.2", "only new code changed"),
        ("tests/test_shipping.py", "def test_more():\n    assert cost(1)", "only tests changed"),
    ],
)
def test_nothing_to_prove(shop, name, text, said):
    (shop.append if (shop.root / name).exists() else shop.write)(name, text)
    answer = shop.answer("--save")
    assert (answer["exit"], answer["proven"], answer["saved"]) == (0, False, None)
    assert answer["summary"] == f"Nothing to prove: {said}."


def test_a_failing_test_fails_though_there_is_nothing_to_prove(shop):
    shop.append(shop.TESTS, "def test_threshold():\n    assert cost(50) == 0")
    answer = shop.answer()
    assert (answer["exit"], answer["words"]) == (1, {"test_threshold": "fails-with-fix"})


def test_the_parameters_of_a_test_share_a_row(shop):
    shop.fix()
    source = """
        @pytest.mark.parametrize("total", [50, 50.0, 51, 52, 53])
        def test_free(total):
            assert cost(total) == 0
    """
    shop.append(shop.TESTS, source)
    out = shop.prove().out
    assert "catches            tests/test_shipping.py::test_free[50] (and 1 more parameter)" in out
    assert "passes-either-way  tests/test_shipping.py::test_free (3 parameters)" in out


def test_named_tests_take_the_place_of_the_changed_ones(shop, monkeypatch):
    shop.append(shop.TESTS, "def test_threshold():\n    assert cost(50) == 0")
    shop.commit()
    shop.fix()
    shop.append(shop.TESTS, "def test_other():\n    pass")
    monkeypatch.chdir(shop.root / "tests")
    answer = shop.answer("--test=test_shipping.py::test_threshold")
    assert (answer["exit"], answer["tests"]) == (0, {shop.THRESHOLD: "catches"})


def test_the_change_starts_at_the_merge_base_and_nothing_is_touched(shop):
    shop.git("switch", "--quiet", "--create", "topic")
    shop.git("switch", "--quiet", "main")
    shop.fix_banner()
    shop.commit()
    shop.git("switch", "--quiet", "topic")
    shop.fix()
    shop.commit()
    shop.write(
        "tests/test_new.py", "from shop.shipping import *\ndef test_it(): assert not cost(50)"
    )

    def snapshot():
        files = filter(lambda path: path.is_file(), shop.root.rglob("*"))
        return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in files}

    before = snapshot()
    answer = shop.answer("--base=main")
    assert (answer["words"], answer["parts"]) == ({"test_it": "catches"}, ["shop/shipping.py:cost"])
    assert snapshot() == before


def test_a_failure_cannot_write_to_the_terminal(shop):
    shop.fix()
    source = (
        'def test_it():\n    if cost(50):\n        raise ValueError("\\x1b[2J\\r::error::hello")'
    )
    shop.append(shop.TESTS, source)
    ran = shop.prove()
    assert (ran.code, "ValueError" in ran.out) == (0, True)
    assert not {"\x1b", "\r"} & set(ran.out)
