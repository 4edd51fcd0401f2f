"""A kind of your own: a regular expression, and the texts that it must accept and refuse."""

import re
from functools import partial
from typing import ClassVar

from pytest_failuremap import Change, Check, Contract, Result

TEXTS = {"type": "array", "items": {"type": "string"}, "minItems": 1}
LISTS = ("accepts", "refuses", "must_catch")


class Pattern(Contract):
    kind = "pattern"
    schema: ClassVar = {
        "properties": {"pattern": {"type": "string"}, **dict.fromkeys(LISTS, TEXTS)},
        "required": ["pattern", *LISTS],
    }

    def checks(self):
        for group in ("accepts", "refuses"):
            for text in self.data[group]:
                yield Check(group, text, partial(self.judge, self.data["pattern"], group, text))
        for number, known_bad in enumerate(self.data["must_catch"], 1):
            yield Check("must-catch", f"pattern-{number}", partial(self.catch, known_bad))

    def judge(self, pattern, group, text):
        try:
            found = "accepts" if re.fullmatch(pattern, text) else "refuses"
        except re.error as error:
            raise self.document.error(f"`{pattern}` does not compile", f"Mend: {error}.") from None
        outcome = "passed" if found == group else "failed"
        return Result(outcome, f"the pattern {found} {text!r}", [("pattern", pattern)])

    def catch(self, known_bad):
        for group in ("accepts", "refuses"):
            for text in self.data[group]:
                if self.judge(known_bad, group, text).outcome == "failed":
                    return Result("passed", f"caught by {text!r}", caught=known_bad)
        return Result("failed", f"no text tells `{known_bad}` from the pattern")

    def terms(self):
        """The pattern is the code under test, so the gate lets it change."""
        return {key: sorted(set(self.data[key])) for key in LISTS}

    @classmethod
    def compare(cls, before, after):
        for key in LISTS:
            for text in sorted(set(before[key]) ^ set(after[key])):
                if text in before[key]:
                    yield Change(f"`{key}` lost {text!r}")
                else:
                    yield Change(f"`{key}` gained {text!r}", weakens=False)


def pytest_failuremap_kinds():
    return [Pattern]
