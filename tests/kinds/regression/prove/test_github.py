import json

import pytest


@pytest.fixture
def summary(shop, monkeypatch, tmp_path):
    path = tmp_path / "summary.md"
    path.write_text("An earlier step.\n")
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    monkeypatch.setenv("GITHUB_WORKSPACE", str(shop.root))
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(path))
    return path


def annotations(text):
    return [line for line in text.splitlines() if line.lstrip().startswith("::")]


def test_the_summary_and_a_warning_on_each_unnoticed_part(shop, summary):
    shop.fix_with_test()
    shop.fix_banner()
    ran = shop.prove()
    [warning] = annotations(ran.out)
    assert warning.startswith("::warning file=shop/shipping.py,line=6,")
    assert "shop/shipping.py:banner" in warning
    lines = summary.read_text().splitlines()
    assert lines[0] == "An earlier step."
    assert "### Proven: 1 test catches the bug." in [line.replace("\\", "") for line in lines]
    assert f"| `{shop.THRESHOLD}` | `catches` | `AssertionError: assert 5 == 0` |" in lines
    assert "- `shop/shipping.py:banner`, line 6" in lines


def test_every_part_makes_it_an_error_and_json_stays_json(shop, summary):
    shop.fix_with_test()
    shop.fix_banner()
    ran = shop.prove("--every-part", "--json")
    assert json.loads(ran.out)["unnoticed"] == ["shop/shipping.py:banner"]
    [error] = annotations(ran.err)
    assert error.startswith("::error file=shop/shipping.py,line=6,")


def test_a_fix_that_is_not_proven_is_an_error(shop, summary):
    shop.fix()
    last = annotations(shop.prove().out)[-1]
    assert last.startswith("::error ")
    assert "Not proven: no test changed." in last


def test_could_not_tell(shop, summary):
    assert shop.prove("--base=nowhere").code == 2
    assert "### Could not tell" in summary.read_text()


def test_a_failure_stays_text(shop, summary):
    shop.fix()
    message = "::error::<img src=x> | `a` ##[error]b"
    shop.append(
        shop.TESTS, f"def test_it():\n    if cost(50):\n        raise ValueError({message!r})"
    )
    ran = shop.prove()
    assert (ran.code, annotations(ran.out)) == (0, [])
    assert "##[error]" not in ran.out
    [row] = [line for line in summary.read_text().splitlines() if "ValueError" in line]
    assert (row.count("|"), "<img" in row, "&lt;img" in row) == (4, False, True)
