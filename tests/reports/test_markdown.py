import re
from html.parser import HTMLParser

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from pytest_failuremap._model.gate_result import Finding, GateVerdict
from pytest_failuremap._model.text import printable
from pytest_failuremap._reports import markdown, markdown_escape
from pytest_failuremap._reports.report import Report

GITHUB = MarkdownIt("commonmark").enable(["table", "strikethrough"])
LINKED_BY_GITHUB = re.compile(r"@\w|#\d|:\w+:|://|www\.|\$")
PIECES = [*"<>&|`*_~[]()!\\#@:$-= \n\r\t\x1ba1é", "</pre>", "&amp;", "www.", "::error::", "<b>"]
texts = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)


class Rendered(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.tags, self.text, self.prose, self._open = [], "", "", []
        self.feed(GITHUB.render(source))

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self._open.append(tag)

    def handle_endtag(self, tag):
        assert self._open.pop() == tag

    def handle_data(self, data):
        self.text += data
        self.prose += " " if {"code", "pre"} & set(self._open) else data

    @property
    def structure(self):
        return [tag for tag in self.tags if tag not in ("code", "span")]


def text_of(report):
    return "".join(markdown.render(report))


@pytest.mark.parametrize("escape", [markdown_escape.prose, markdown_escape.code])
@pytest.mark.parametrize("frame", ["- x {} y", "| x {} y |\n|---|", "**x {} y**"])
@given(text=texts)
@example(text="a\\|b\\")
def test_any_text_is_rendered_as_itself(escape, frame, text):
    rendered = Rendered(frame.format(escape(text)))
    assert rendered.structure == Rendered(frame.format("plain")).structure
    assert rendered.text.strip() == "x " + printable(text).replace("\n", r"\n") + " y"
    assert not LINKED_BY_GITHUB.search(rendered.prose)


@given(st.lists(texts, min_size=1, max_size=4))
def test_any_lines_stay_in_their_block(lines):
    rendered = Rendered(markdown_escape.block(lines))
    assert rendered.tags == ["pre"]
    shown = "\n".join(printable(line).replace("\n", r"\n") for line in lines)
    assert rendered.text == f"\n{shown}\n"


def test_hostile_text_changes_nothing_but_the_text(report_of, hostile):
    source = text_of(report_of(hostile))
    rendered = Rendered(source)
    assert rendered.structure == Rendered(text_of(report_of("plain"))).structure
    assert "<script>alert(1)</script>" in rendered.text
    assert not LINKED_BY_GITHUB.search(rendered.prose)
    assert not re.search(r"<script|<img|@|::error|##\[", source)
    assert all(line.isprintable() for line in source.split("\n"))


def test_the_verdict_comes_first_and_findings_have_their_remedies(verdict):
    findings = [
        Finding("good", "C", "is new"),
        Finding("waived", "B", "lost a check", "It was wrong."),
        Finding("fails", "A", "is gone", "Bring it back.", "cases/A.yaml", 4),
    ]
    report = Report([verdict("B", "failed")], GateVerdict("main", "0123456789abcdef", findings))
    assert re.fullmatch(
        r"## ❌ Failure map: failed\n.*`main`, at the merge base `0123456789ab`"
        r".*- `A`: is gone \(`cases/A.yaml:4`\)\n  - Remedy: Bring it back\."
        r".*Waived.*- `B`: lost a check\n  - Reason: It was wrong\."
        r'.*B group "check 0": it failed.*Good news.*- `C`: is new.*',
        text_of(report),
        re.DOTALL,
    )


def test_a_flood_fits_in_a_comment_and_hides_no_section(verdict):
    long = "<é@" * 5000
    findings = [Finding("fails", f"F{n}", long, long) for n in range(300)]
    findings.append(Finding("waived", "W", "lost a check", "On purpose."))
    verdicts = [verdict(f"C{n}", *["failed"] * 9, title=long) for n in range(300)]
    source = text_of(Report(verdicts, GateVerdict("main", "abc", findings), faults=[long]))
    assert len(source.encode()) <= markdown.MOST_BYTES < 65_536
    for words in ("The gate objects (300)", "On purpose.", "Contract `C0`", "more did not fit"):
        assert words in source
    assert source.endswith("</details>\n")
