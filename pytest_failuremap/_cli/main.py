"""The `failuremap` command. Its subcommands are the modules in `commands/`, and the kinds'."""

from __future__ import annotations

import argparse
import io
import os
import sys
from collections.abc import Sequence
from functools import partial
from importlib import import_module
from pathlib import Path

from .._contracts.catalog import Kinds
from .._contracts.workspace import Workspace
from .._kinds.registry import built_in_plugins, installed_plugins, kinds_of, plugin_in_file
from .._model.errors import HarnessError, InputError
from .._model.text import one_line

_EPILOG = "Exit code: 0 if it holds, 1 if it does not, 2 for bad usage or input."
_COMMANDS = ("list", "mark", "report", "schema", "show", "unmark", "waive")
_INTERRUPTED = 130
_PIPE_CLOSED = 141


def main(argv: Sequence[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    args = _parser(argv).parse_args(argv)
    try:
        with Workspace(args, partial(_kinds, args)) as workspace:
            code: int = args.run(args, workspace)
        sys.stdout.flush()
    except (InputError, HarnessError) as error:
        label = "harness-error" if isinstance(error, HarnessError) else "error"
        print(f"{label}: {one_line(str(error))}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _PIPE_CLOSED
    return code


def command_modules() -> dict[str, str]:
    """The module of each subcommand, by the subcommand's name."""
    modules = {name: f"{__package__}.commands.{name}" for name in _COMMANDS}
    for kind in kinds_of(built_in_plugins()):
        modules.update(kind.commands)
    return modules


def _kinds(args: argparse.Namespace) -> Kinds:
    files = [plugin_in_file(Path(name)) for name in (*args.plugin, *args.command_plugin)]
    return kinds_of([*built_in_plugins(), *installed_plugins(), *files])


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
    modules = command_modules()
    # Only help needs them all.
    for name in [argv[0]] if argv and argv[0] in modules else sorted(modules):
        module = import_module(modules[name])
        text = module.__doc__ or ""
        command = commands.add_parser(
            name, help=text.partition("\n")[0], description=text, epilog=_EPILOG, allow_abbrev=False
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
