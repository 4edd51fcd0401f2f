"""The pytest adapter. It only translates: reading, running and judging all work without pytest."""

from __future__ import annotations

import pytest

from pytest_failuremap._kinds.registry import built_in_plugins
from pytest_failuremap._model.errors import InputError
from pytest_failuremap._project.context import Context

from .collection import Collection
from .lost_configuration import refuse_lost_configuration
from .options import read_options
from .repeated_failures import RepeatedFailures
from .results import ResultCollector
from .runtest import RunTestPlugin
from .summary import Summary


def activate(config: pytest.Config) -> None:
    """Register the plugins that collect, run and report contracts."""
    try:
        plugins = _plugins(config)
    except InputError as error:
        raise pytest.UsageError(str(error)) from None
    for plugin in plugins:
        config.pluginmanager.register(plugin)


def _plugins(config: pytest.Config) -> list[object]:
    """Make the plugins that this run needs. Those for the gate and reports load only on need."""
    refuse_lost_configuration(config)
    options = read_options(config)
    context = Context(options.settings)
    context.isolation  # noqa: B018 (a level that cannot be had is a usage error)
    config.add_cleanup(context.close)
    collection = Collection(config, options, context)
    plugins: list[object] = [*built_in_plugins(), collection]
    collector = None
    is_xdist_worker = hasattr(config, "workerinput")
    if not is_xdist_worker:
        summary = Summary(options, context)
        collector = ResultCollector(options, collection, summary)
        plugins += [summary, collector, RepeatedFailures()]
    plugins.append(RunTestPlugin(options, context, collector))
    if options.gate:
        from .gate import gate_plugins

        plugins += gate_plugins(config, options, context, collection, collector)
    if collector and options.keeps_everything:
        from .reports import Reporting

        plugins.append(Reporting(options, context, collector))
    return plugins
