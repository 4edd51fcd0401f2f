"""The `pytest11` entry point: options and the hook. The rest loads only when it is asked for."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Literal, NamedTuple

import pytest

if TYPE_CHECKING:
    from ._contracts.contract import Contract


class _ValueOption(NamedTuple):
    """An option `--failuremap-NAME` that takes a value. Each also has an ini key."""

    name: str
    metavar: str
    help: str


_SINGLE_OPTIONS = (
    _ValueOption("repairs", "DIR", "a folder of repairs, looked in first"),
    _ValueOption("isolation", "LEVEL", "auto (default), sandbox, process or none"),
    _ValueOption("timeout", "SECONDS", "time allowed for each check of a case (default: 5)"),
    _ValueOption("memory", "MB", "memory allowed for each isolated process (default: 2048)"),
    _ValueOption("gate", "REF", "fail if a contract is weaker than at the merge base with REF"),
    _ValueOption("items", "UNIT", "one test item for each check (default) or contract"),
    _ValueOption("shard", "I/N", "run only this share of the contracts, I from 1"),
)
_REPEATABLE_OPTIONS = (
    _ValueOption(
        "expect-pass", "ID", "mark a repair for this run; `all` marks every repair that exists"
    ),
    _ValueOption("report", "PATH", "write a .json, .md or .html report"),
)
_INI_TYPES: dict[str, Literal["float", "int"]] = {"timeout": "float", "memory": "int"}
_VARIANTS_HELP = "also judge repairs at each other N of their case"


class HookSpecs:
    """The one hook that this plugin adds to pytest."""

    @pytest.hookspec
    def pytest_failuremap_kinds(self) -> Iterable[type[Contract]]:
        """Return subclasses of `pytest_failuremap.Contract`. In a `conftest.py`, they apply to
        the files at and below its folder."""
        raise NotImplementedError


def pytest_addhooks(pluginmanager: pytest.PytestPluginManager) -> None:
    pluginmanager.add_hookspecs(HookSpecs)


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("failuremap", "failure cases and other contracts")
    # A plain flag: if it took a value, pytest would not see `cases/` as a path to collect.
    group.addoption("--failuremap", action="store_true", help="collect contracts as test items")
    parser.addini("failuremap_paths", "collect contracts here, without the flag", type="args")
    parser.addini(
        "failuremap_plugins", "files or modules that give the failuremap command kinds", type="args"
    )
    group.addoption("--failuremap-variants", action="store_true", help=_VARIANTS_HELP)
    parser.addini("failuremap_variants", _VARIANTS_HELP, type="bool", default=False)
    for name, metavar, text in _SINGLE_OPTIONS:
        group.addoption(f"--failuremap-{name}", metavar=metavar, help=text)
        parser.addini(f"failuremap_{name}", text, type=_INI_TYPES.get(name), default=None)
    for name, metavar, text in _REPEATABLE_OPTIONS:
        group.addoption(f"--failuremap-{name}", action="append", metavar=metavar, help=text)
        parser.addini(f"failuremap_{name.replace('-', '_')}", text, type="args")


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    """Void the report files of an earlier run, so that none is taken for this run's.

    This is the first hook that knows the options. A later one might never be called, as when a
    `conftest.py` fails to import.
    """
    options = early_config.known_args_namespace
    is_on = options.failuremap or early_config.getini("failuremap_paths")
    if options.failuremap_report or (is_on and early_config.getini("failuremap_report")):
        from ._adapter.earlier_reports import void_earlier_reports

        void_earlier_reports(early_config)


def pytest_configure(config: pytest.Config) -> None:
    """Declare our markers, and load the rest of the plugin if the run asks for it."""
    config.addinivalue_line("markers", "failuremap: an item made from a contract")
    config.addinivalue_line("markers", "expected_pass: judges a repair that is marked to pass")
    if config.option.failuremap or config.getini("failuremap_paths"):
        from ._adapter import activate

        activate(config)
    else:
        _refuse_other_options(config)


def _refuse_other_options(config: pytest.Config) -> None:
    """Refuse our options while the plugin is off: a gate would pass with nothing run."""
    names = [declared.name for declared in (*_SINGLE_OPTIONS, *_REPEATABLE_OPTIONS)]
    for name in ("variants", *names):
        option = f"--failuremap-{name}"
        if config.getoption(option) not in (None, False):
            raise pytest.UsageError(f"{option} has no effect by itself. Add --failuremap.")
