failuremap: regression
id: short-summary-on-ci
title: Keep a failure to one line in pytest's short summary
tests: ['tests/adapter/test_running.py::test_on_ci_the_short_summary_does_not_repeat_a_failure']
broken: |
  --- a/pytest_failuremap/_adapter/repeated_failures.py
  +++ b/pytest_failuremap/_adapter/repeated_failures.py
  @@ -51,35 +51,12 @@
   def _as_one(reports: Sequence[Any]) -> Any:
       """The first report as it is to be printed, with a line that names the checks of the others."""
       first, *others = reports
  -    if not hasattr(first, "failuremap_failure"):
  +    if not others:
           return first
  -    text = str(first.longrepr)
  -    if others:
  -        text += f"\n{_same_for(others)}"
  -    combined = copy.copy(first)
  -    combined.longrepr = _FailureBlock(text)
  -    return combined
  -
  -
  -def _same_for(others: Sequence[Any]) -> str:
       names = ["::".join(report.nodeid.split("::")[2:]) for report in others[:_NAMES_SHOWN]]
       if len(others) > len(names):
           names.append("...")
  -    return one_line(f"  The same for {plural(len(others), 'more check')}: {', '.join(names)}")
  -
  -
  -@dataclass(frozen=True)
  -class _FailureBlock:
  -    """A report's `longrepr`. On CI, pytest's short summary would repeat a plain string whole."""
  -
  -    message: str
  -
  -    def __str__(self) -> str:
  -        return self.message
  -
  -    def toterminal(self, writer: Any) -> None:
  -        writer.line(self.message)
  -
  -    @property
  -    def reprcrash(self) -> _FailureBlock:
  -        return _FailureBlock(self.message.partition("\n")[0])
  +    note = f"  The same for {plural(len(others), 'more check')}: {', '.join(names)}"
  +    combined = copy.copy(first)
  +    combined.longrepr = f"{first.longrepr}\n{one_line(note)}"
  +    return combined
fails_with: [AssertionError]
