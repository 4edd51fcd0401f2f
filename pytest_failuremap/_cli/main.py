"""The `failuremap` command. Its subcommands are the modules in `commands/`, and the kinds'."""

from __future__ import annotations

import argparse
import atexit
import gc
import io
import os
import sys
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from types import ModuleType

from pytest_failuremap._contracts.catalog import Kinds
from pytest_failuremap._contracts.workspace import Workspace
from pytest_failuremap._kinds.registry import built_in_plugins, kinds_of
from pytest_failuremap._model.errors import HarnessError, InputError
from pytest_failuremap._model.text import one_line
from pytest_failuremap._project.config import find_project

from .plugins import load_kinds, plugin_module

_EPILOG = "Exit code: 0 if it holds, 1 if it does not, 2 for bad usage or input."
_COMMANDS = ("list", "mark", "report", "schema", "show", "unmark", "waive")
_INTERRUPTED = 130
_PIPE_CLOSED = 141


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit code."""
    argv = sys.argv[1:] if argv is None else argv
    atexit.register(gc.freeze)  # a last search for garbage would be a tenth of a short command
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        args = _parser(argv).parse_args(argv)
        plugin_files = [*args.plugin, *args.command_plugin]
        with Workspace(args, partial(load_kinds, plugin_files)) as workspace:
            code: int = args.run(args, workspace)
        sys.stdout.flush()
    except (InputError, HarnessError) as error:
        label = "harness-error" if isinstance(error, HarnessError) else "error"
        print(f"{label}: {one_line(str(error))}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:
        # Or Python would complain again as it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _PIPE_CLOSED
    return code


def command_modules(kinds: Kinds = ()) -> dict[str, ModuleType | str]:
    """Each subcommand's module, or its name. No plugin takes the place of a built-in command."""
    modules: dict[str, ModuleType | str] = {}
    for name in _COMMANDS:
        modules[name] = f"{__package__}.commands.{name}"
    for kind in (*kinds_of(built_in_plugins()), *kinds):
        # A kind from before this attribute existed may use the name for something else.
        if isinstance(kind.commands, Mapping):
            modules = {**kind.commands, **modules}
    return modules


def _commands_for(argv: Sequence[str]) -> dict[str, ModuleType | str]:
    """The subcommand that was named, or else all of them. Each costs an import."""
    early = argparse.ArgumentParser(prog="failuremap", add_help=False, allow_abbrev=False)
    _add_plugin_option(early, "plugin")
    known, words = early.parse_known_args(argv)
    name = words[0] if words else ""
    modules = command_modules()
    if name not in modules and name != "--version":
        modules = command_modules(load_kinds(known.plugin, find_project(Path.cwd())))
    return {name: modules[name]} if name in modules else modules


def _imported(name: str, module: ModuleType | str) -> ModuleType:
    """A subcommand's module. Raises InputError for a plugin's that cannot serve as one."""
    if isinstance(module, str):
        module = plugin_module(module, f"the command `{name}`")
    if not (hasattr(module, "add_arguments") and hasattr(module, "run")):
        remedy = "Give it `add_arguments(parser)` and `run(args, workspace)`."
        raise InputError(f"the module of the command `{name}` is incomplete", remedy)
    return module


def _parser(argv: Sequence[str]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="failuremap",
        description="Work with cases and other contracts. To run them, use `pytest --failuremap`.",
        epilog=_EPILOG,
    )
    if "--version" in argv:
        from importlib.metadata import version

        parser.add_argument("--version", action="version", version=version("pytest-failuremap"))
    _add_plugin_option(parser, "plugin")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    modules = _commands_for(argv)
    for name in sorted(modules):
        module = _imported(name, modules[name])
        text = module.__doc__ or ""
        summary = text.partition("\n")[0].replace("%", "%%")
        command = commands.add_parser(
            name, help=summary, description=text, epilog=_EPILOG, allow_abbrev=False
        )
        module.add_arguments(command)
        _add_plugin_option(command, "command_plugin")
        command.set_defaults(run=module.run)
    return parser


def _add_plugin_option(parser: argparse.ArgumentParser, dest: str) -> None:
    text = "a Python file that gives more kinds; repeatable"
    parser.add_argument(
        "--plugin", action="append", default=[], dest=dest, metavar="FILE", help=text
    )
