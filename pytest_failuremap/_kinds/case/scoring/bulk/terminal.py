"""Words a run's summary for the terminal."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

from pytest_failuremap._model.text import clip, one_line, plural, table_lines

_ROWS_SHOWN = 20
_REASONS_SHOWN = 5
# For each thing that samples may lack: what to call it, and the remedy.
_MISSING = {
    "package": (
        "a package that is not installed",
        "If samples may use it, install it and score them again with --overwrite.",
    ),
    "withheld": (
        "something that the seal withholds",
        "If samples may use it, put a name in backticks in the case's `contract`, "
        "or import a module in its `setup`.",
    ),
}


def summary_lines(summary: Mapping[str, Any]) -> list[str]:
    """Return the lines to print for what `Tally.summary` gave."""
    attempted = f"{summary['cases_attempted']:,} of {plural(summary['cases'], 'case')} attempted"
    statuses = ", ".join(f"{count:,} {status}" for status, count in summary["statuses"].items())
    lines = [f"{attempted}, with {plural(summary['samples'], 'sample')}: {statuses}", ""]
    for k, rate in summary["pass_at_k"].items():
        reason = summary["unavailable"].get(k)
        if reason:
            lines.append(f"pass@{k} is unavailable: {reason}")
        else:
            lines.append(f"pass@{k}  {rate:.4f}")
    lines += _group_table("category", summary["by_category"])
    lines += _group_table("family", summary["by_family"])
    lines += _missing_lines(summary["missing"])
    if "suspect" in summary:
        lines += _suspect_lines(summary)
    lines += _unjudged_lines(summary)
    lines.append("")
    return [one_line(line) for line in lines]


def _group_table(title: str, groups: Mapping[str, Any]) -> Iterator[str]:
    """Yield a table of pass@k for each category or family, if there are at least two."""
    if len(groups) < 2:
        return
    yield ""
    if len(groups) > _ROWS_SHOWN:
        yield f"For pass@k by {title} ({len(groups):,} rows), see --summary=FILE."
        return
    first_group = next(iter(groups.values()))
    rate_headings = [f"pass@{k}" for k in first_group["pass_at_k"]]
    rows = [[title, "cases", "samples", *rate_headings]]
    for name, group in groups.items():
        row = [clip(one_line(name), 60), f"{group['cases_attempted']:,}", f"{group['samples']:,}"]
        for rate in group["pass_at_k"].values():
            row.append("-" if rate is None else f"{rate:.4f}")
        rows.append(row)
    yield from table_lines(rows, numbers=True)


def _missing_lines(missing: Mapping[str, Mapping[str, int]]) -> Iterator[str]:
    """Say which packages and withheld names samples failed for lack of, and what to do."""
    for kind, (what, remedy) in _MISSING.items():
        counts = missing[kind]
        if counts:
            names = [f"{name} ({count:,})" for name, count in counts.items()]
            if len(names) > _REASONS_SHOWN:
                names[_REASONS_SHOWN:] = ["..."]
            yield ""
            yield f"{plural(sum(counts.values()), 'sample')} failed on {what}: {', '.join(names)}"
            yield f"  {remedy}"


def _suspect_lines(summary: Mapping[str, Any]) -> Iterator[str]:
    """List the passing samples that `--probe` suspects of being lookup tables."""
    suspects = summary["suspect"]
    unprobed = summary["samples_unprobed"]
    probed = plural(summary["samples_passed"] - unprobed, "passing sample")
    yield ""
    yield f"{len(suspects):,} suspect, of {probed} probed (agreement under one half)"
    for suspect in suspects[:_REASONS_SHOWN]:
        yield f"  line {suspect['line']}: {suspect['task_id']} agrees on {suspect['agreement']:.0%}"
    if len(suspects) > _REASONS_SHOWN:
        yield f"  and {len(suspects) - _REASONS_SHOWN:,} more: see --summary=FILE"
    if unprobed:
        count = plural(unprobed, "passing sample")
        yield f"{count} could not be probed: no known repair, or no arguments to vary."


def _unjudged_lines(summary: Mapping[str, Any]) -> Iterator[str]:
    """List the cases that have samples with no verdict, each with its reason."""
    cases = summary["unjudged"]
    if not cases:
        return
    count = plural(summary["samples"] - summary["samples_judged"], "sample")
    judged = plural(summary["cases_judged"], "case")
    yield ""
    yield f"{count} could not be judged. pass@k leaves them out, and covers {judged}:"
    for task_id, fault in list(cases.items())[:_REASONS_SHOWN]:
        yield f"  {task_id} {fault['status']}: {fault['message']}"
    if len(cases) > _REASONS_SHOWN:
        yield f"  and {plural(len(cases) - _REASONS_SHOWN, 'more case')}"
