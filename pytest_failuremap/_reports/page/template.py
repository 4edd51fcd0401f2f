"""Renders a page as one file: its styles and scripts are inline, and no others may load."""

from __future__ import annotations

import base64
import hashlib
from collections.abc import Iterable, Iterator
from importlib.resources import files
from typing import Any

import jinja2
from markupsafe import Markup

from pytest_failuremap._model.text import plural, printable


def report_asset(name: str) -> str:
    """Read one of the report's styles, scripts or templates."""
    return files(__package__).joinpath(name).read_text("utf-8")


def render_page(
    template: str, styles: Iterable[str], scripts: Iterable[str], **values: Any
) -> Iterator[str]:
    """Yield the page in pieces. The template gets `style`, `script`, `policy` and the values."""
    style = "\n".join(styles)
    script = "\n".join(['"use strict";', *scripts])
    policy = (
        f"default-src 'none'; style-src '{_digest(style)}'; script-src '{_digest(script)}'; "
        "img-src data:; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
    )
    environment = jinja2.Environment(
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=_as_text,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(plural=plural, count="{:,}".format)
    return environment.from_string(template).generate(
        style=Markup(style), script=Markup(script), policy=Markup(policy), **values
    )


def _as_text(value: Any) -> Any:
    """Make text printable. `Markup`, a subclass of `str`, is our own and is left alone."""
    return printable(value) if type(value) is str else value


def _digest(text: str) -> str:
    """Give the hash by which the page's policy allows an inline style or script."""
    return "sha256-" + base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
