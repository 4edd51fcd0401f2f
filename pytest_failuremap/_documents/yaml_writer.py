"""Writes YAML for a person to edit, with code in blocks."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

import yaml

from pytest_failuremap._model.text import printable


def to_yaml(data: Mapping[str, Any]) -> str:
    text: str = yaml.dump(dict(data), Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=96)
    # YAML's own escapes keep the text from steering a terminal, and it still reads back the same.
    return text if printable(text) == text else _escaped(data)


class _Dumper(yaml.SafeDumper):
    """Writes text in the style in which people would read it best."""

    def represent_data(self, data: Any) -> yaml.Node:
        if isinstance(data, str):
            # A block keeps tabs, but cannot open with one.
            is_block = "\n" in data and not data.lstrip(" \n").startswith("\t")
            is_odd = not re.sub("[\n\t]" if is_block else "\n", "", data).isprintable()
            style = '"' if is_odd else "|" if "\n" in data else None
            return self.represent_scalar("tag:yaml.org,2002:str", data, style)
        if isinstance(data, list):
            return self.represent_sequence("tag:yaml.org,2002:seq", data, flow_style=True)
        return super().represent_data(data)

    def analyze_scalar(self, scalar: str) -> Any:
        analysis = super().analyze_scalar(scalar)
        # PyYAML gives up on a block for a space at the end of a line, though a block keeps it.
        analysis.allow_block |= bool(scalar.strip()) and not scalar.endswith(" ")
        return analysis


def _escaped(data: Mapping[str, Any]) -> str:
    text: str = yaml.safe_dump(dict(data), default_style='"', sort_keys=False, width=1 << 30)
    return text.replace("##[", r"##\x5B")
