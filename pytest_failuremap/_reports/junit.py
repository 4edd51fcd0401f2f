"""Adds a failure to pytest's JUnit file, for a verdict that belongs to no test item."""

from __future__ import annotations

from pathlib import Path
from xml.etree import ElementTree

from pytest_failuremap._files.access import replacing


def add_failure(path: Path, name: str, message: str, text: str) -> None:
    """Add a failed test case. The text must be printable, since XML cannot hold controls."""
    document = ElementTree.parse(path)
    suite = next(document.iter("testsuite"))
    for count in ("tests", "failures"):
        suite.set(count, str(int(suite.get(count, "0")) + 1))
    case = ElementTree.SubElement(suite, "testcase", classname="failuremap", name=name, time="0")
    ElementTree.SubElement(case, "failure", message=message).text = text
    with replacing(path) as stream:
        document.write(stream, encoding="utf-8", xml_declaration=True)
