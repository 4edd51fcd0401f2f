"""Works out which definitions are the code under test, and so are free to change."""

from __future__ import annotations

from collections.abc import Iterable, Set

from pytest_failuremap._usage.modules import DefinitionId, LoadedModules
from pytest_failuremap._usage.reach import NameReach

_NEVER_FREE = ("table", "statement", "class")


class CodeUnderTest:
    """What the code under test ran, and what it names besides.

    `entries` are the functions that the contract names for it. `judges` are those that judge.
    """

    def __init__(
        self,
        modules: LoadedModules,
        ran: Set[DefinitionId],
        entries: Set[DefinitionId],
        judges: Set[DefinitionId],
    ) -> None:
        self._modules = modules
        # A `step` may call `cleared`. What runs only because of that is still the judge's.
        for_judges = self._called_from(ran & judges, ran, ())
        seeds = (ran - for_judges) | entries
        self.ran = self._called_from(seeds, ran, judges)
        self._owners = {owner for id_ in self.ran for owner in _owners_of(id_)}
        self._named = NameReach(modules, free=judges.__contains__)
        self._named.add(self.ran)
        self.files = {id_.file for id_ in self._named.reached | self._named.looked_up}

    def has_run(self, id_: DefinitionId) -> bool:
        """Whether it ran this function, or one that this function makes."""
        definitions = self._modules.definitions(id_)
        if any(each.sort in _NEVER_FREE for each in definitions):
            return False
        if id_ in self.ran or id_ in self._owners:
            return True
        # A cache may hide the call from all but the first who makes it.
        is_named = self.names(id_) or ("." in id_.name and self.mentions(id_.last_name))
        return is_named and any(each.may_be_cached for each in definitions)

    def names(self, id_: DefinitionId) -> bool:
        return id_ in self._named.reached

    def names_function(self, id_: DefinitionId) -> bool:
        definitions = self._modules.definitions(id_)
        return self.names(id_) and all(each.sort == "function" for each in definitions)

    def mentions(self, word: str) -> bool:
        return word in self._named.words

    def shares_class(self, id_: DefinitionId) -> bool:
        """Whether it runs a method of a class, names the class, or reads a field of its name."""
        if id_ in self._owners or self.names(id_):
            return True
        fields: set[str] = set()
        for header in self._modules.definitions(id_):
            fields |= header.words
        for member in self._modules.outline(id_.file).members(id_.name):
            if member.sort in ("field", "default"):
                fields.add(member.last_name)
        return not fields.isdisjoint(self._named.attributes)

    def _called_from(
        self, seeds: Set[DefinitionId], ran: Set[DefinitionId], without: Iterable[DefinitionId]
    ) -> set[DefinitionId]:
        """Find the functions that ran and that the seeds lead to, by any name or attribute."""
        barred = set(without)
        reach = NameReach(self._modules, free=barred.__contains__)
        reach.add(seeds)
        while True:
            more = set()
            for id_ in ran - reach.reached - barred:
                is_member = "." in id_.name and id_.last_name in reach.words
                if is_member or any(self._is_made_by(owner, reach) for owner in _owners_of(id_)):
                    more.add(id_)
            if not more:
                return (reach.reached & ran) | (set(seeds) - barred)
            reach.add(more)

    def _is_made_by(self, owner: DefinitionId, reach: NameReach) -> bool:
        definitions = self._modules.definitions(owner)
        return owner in reach.reached and any(each.sort == "function" for each in definitions)


def _owners_of(id_: DefinitionId) -> list[DefinitionId]:
    """The classes and functions that a definition is inside."""
    parts = id_.name.split(".")
    return [DefinitionId(id_.file, ".".join(parts[:count])) for count in range(1, len(parts))]
