"""Writes YAML for a person to edit, with code in blocks."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import yaml

from pytest_failuremap._model.text import printable


def to_yaml(data: Mapping[str, Any]) -> str:
    """Write a mapping as YAML, with its keys in their order and text of several lines in blocks."""
    text: str = yaml.dump(dict(data), Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=96)
    if printable(text) == text:
        return text
    # YAML's own escapes keep the text from steering a terminal, and it still reads back the same.
    return _to_escaped_yaml(data)


class _Dumper(yaml.SafeDumper):
    """Writes text in the style in which people would read it best."""

    def represent_data(self, data: Any) -> yaml.Node:
        if isinstance(data, str):
            return self.represent_scalar("tag:yaml.org,2002:str", data, _style_of(data))
        if isinstance(data, list):
            return self.represent_sequence("tag:yaml.org,2002:seq", data, flow_style=True)
        return super().represent_data(data)

    def analyze_scalar(self, scalar: str) -> Any:
        analysis = super().analyze_scalar(scalar)
        # PyYAML gives up on a block for a space at the end of a line, though a block keeps it.
        if scalar.strip() and not scalar.endswith(" "):
            analysis.allow_block = True
        return analysis


def _style_of(text: str) -> str | None:
    """Choose quotes for text that needs escapes, and a block for several lines.

    None leaves the choice to PyYAML.
    """
    has_several_lines = "\n" in text
    must_be_printable = text.replace("\n", "")
    # A block keeps tabs, but cannot open with one.
    if has_several_lines and not text.lstrip(" \n").startswith("\t"):
        must_be_printable = must_be_printable.replace("\t", "")
    if not must_be_printable.isprintable():
        return '"'
    return "|" if has_several_lines else None


def _to_escaped_yaml(data: Mapping[str, Any]) -> str:
    """Write YAML with every scalar in double quotes, and whatever is not ASCII escaped."""
    text: str = yaml.safe_dump(dict(data), default_style='"', sort_keys=False, width=1 << 30)
    return text.replace("##[", r"##\x5B")  # a CI runner would take `##[` for a command
