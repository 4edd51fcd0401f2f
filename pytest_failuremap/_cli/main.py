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
# The exit codes that a shell gives for SIGINT and SIGPIPE.
_INTERRUPTED = 130
_PIPE_CLOSED = 141


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit code."""
    argv = sys.argv[1:] if argv is None else argv
    # Skip Python's last search for garbage at exit, which takes a tenth of a short command's time.
    atexit.register(gc.freeze)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        args = _build_parser(argv).parse_args(argv)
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
    """Map each subcommand's name to its module, or to the name of one that is yet to be imported.

    The first to claim a name keeps it, so no plugin takes the place of a built-in command.
    """
    modules: dict[str, ModuleType | str] = {}
    for name in _COMMANDS:
        modules[name] = f"{__package__}.commands.{name}"
    for kind in (*kinds_of(built_in_plugins()), *kinds):
        # A kind from before this attribute existed may use the name for something else.
        if isinstance(kind.commands, Mapping):
            for name, module in kind.commands.items():
                modules.setdefault(name, module)
    return modules


def _commands_for(argv: Sequence[str]) -> dict[str, ModuleType | str]:
    """Pick the subcommands that the parser needs: the one that `argv` names, or else all.

    Each costs an import, and plugins are loaded only if the name is not a built-in one.
    """
    plugin_parser = argparse.ArgumentParser(prog="failuremap", add_help=False, allow_abbrev=False)
    _add_plugin_option(plugin_parser, "plugin")
    options, other_words = plugin_parser.parse_known_args(argv)
    name = other_words[0] if other_words else ""
    modules = command_modules()
    if name not in modules and name != "--version":
        modules = command_modules(load_kinds(options.plugin, find_project(Path.cwd())))
    if name in modules:
        return {name: modules[name]}
    return modules


def _import_command(name: str, module: ModuleType | str) -> ModuleType:
    """Return a subcommand's module, imported. Raises InputError if it lacks a needed function."""
    if isinstance(module, str):
        module = plugin_module(module, f"the command `{name}`")
    if not (hasattr(module, "add_arguments") and hasattr(module, "run")):
        remedy = "Give it `add_arguments(parser)` and `run(args, workspace)`."
        raise InputError(f"the module of the command `{name}` is incomplete", remedy)
    return module


def _build_parser(argv: Sequence[str]) -> argparse.ArgumentParser:
    """Make the parser for `argv`. A subcommand's help is its module's docstring."""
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
        module = _import_command(name, modules[name])
        text = module.__doc__ or ""
        summary = text.partition("\n")[0].replace("%", "%%")  # argparse formats help with `%`
        command = commands.add_parser(
            name, help=summary, description=text, epilog=_EPILOG, allow_abbrev=False
        )
        module.add_arguments(command)
        _add_plugin_option(command, "command_plugin")
        command.set_defaults(run=module.run)
    return parser


def _add_plugin_option(parser: argparse.ArgumentParser, dest: str) -> None:
    """Add `--plugin`, which may stand before the subcommand or after it.

    Each place has a `dest` of its own, or the subcommand's list would replace the other.
    """
    text = "a Python file that gives more kinds; repeatable"
    parser.add_argument(
        "--plugin", action="append", default=[], dest=dest, metavar="FILE", help=text
    )
