"""The page of `failuremap audit`, in a browser."""

import pytest

from pytest_failuremap._kinds.regression.audit.findings import AuditedFix, AuditResult
from pytest_failuremap._kinds.regression.audit.page import page_pieces
from pytest_failuremap._kinds.regression.audit.past_fixes import PastFix

MARKUP = "Fix <script>alert(1)</script> " + "long" * 40
DIFF = f"--- a/b.py\n+++ b/b.py\n@@ -1 +1 @@\n-right {'x' * 300}\n+wrong\n"


@pytest.fixture
def audit_page(tmp_path):
    def fix(letter, subject, verdict, path, **fields):
        past = PastFix(letter * 40, ["0" * 40], "2020-01-02", subject)
        return AuditedFix(past, verdict, path=path, diff=DIFF, **fields)

    fixes = [
        fix("a", "Fix sums", "guarded", "a.py", tests=["tests/test_a.py::test_sums"]),
        fix("b", "Fix lists", "guarded", "b.py", tests=["tests/test_b.py::test_lists"]),
        fix("c", MARKUP, "unguarded", "b.py", reason="no test runs these lines"),
    ]
    path = tmp_path / "audit.html"
    path.write_text("".join(page_pieces(AuditResult("HEAD", fixes))), encoding="utf-8")
    return path


def test_the_unguarded_come_first_and_open_to_their_diff_and_command(visit, audit_page):
    page = visit(audit_page)
    assert page.locator("h1").inner_text() == "1 past bug could come back unnoticed"
    assert page.locator(".file h2 code").all_inner_texts() == ["b.py", "a.py"]
    assert page.locator(".subject").all_inner_texts() == [MARKUP, "Fix lists", "Fix sums"]
    page.locator("#ccccccc summary").click()
    assert page.locator("#ccccccc .added").inner_text() == "+wrong"
    assert (
        page.locator("#ccccccc .command code").inner_text().startswith("failuremap prove --commit=")
    )
    page.locator("#aaaaaaa summary").click()
    assert page.get_by_text("tests/test_a.py::test_sums").is_visible()


def test_it_fits_a_phone_in_the_dark(visit, audit_page):
    page = visit(audit_page, viewport={"width": 360, "height": 700}, color_scheme="dark")
    page.locator("#ccccccc summary").click()
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(19, 21, 24)"
