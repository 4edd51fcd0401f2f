"""Works out which definitions are the code under test, and so are free to change."""

from __future__ import annotations

from collections.abc import Set
from typing import NamedTuple

from pytest_failuremap._usage.modules import DefinitionId, LoadedModules
from pytest_failuremap._usage.reach import NameReach

# Definitions of these sorts hold data too. So `has_run` is false for them, even if the code under
# test ran a function inside one.
_NEVER_FREE = ("table", "statement", "class")


class _PossibleCalls(NamedTuple):
    """What the code under test could have called. A method is known only by a word."""

    definitions: set[DefinitionId]
    words: set[str]


class CodeUnderTest:
    """What the code under test ran, and what it names besides.

    `ran` is all that was called in its role. `entries` are the functions that the contract names
    for it, and `judges` those that it names to judge. `ran_for_either` is what was called either
    for it or for a judge, and `ran_for_others` what was called in the other roles.

    A cache hides a call from all but the first who makes it. So a function that may be cached
    counts as run if this code could have called it.
    """

    def __init__(
        self,
        modules: LoadedModules,
        ran: Set[DefinitionId],
        entries: Set[DefinitionId],
        judges: Set[DefinitionId],
        ran_for_either: Set[DefinitionId],
        ran_for_others: Set[DefinitionId],
    ) -> None:
        self._modules = modules
        # The code under test may call a judge, as a player's `step` may call `cleared`. What runs
        # only because of that is still the judge's.
        for_judges = self._called_from(ran & judges, ran, barred=set())
        seeds = (ran - for_judges) | entries
        self.ran = self._called_from(seeds, ran, barred=judges)
        """The functions that it ran, less the judges and what only they lead to.

        Its `entries` always count, and so do the cached functions that it could have called.
        """
        self._owners: set[DefinitionId] = set()  # the classes and functions around those
        for id_ in self.ran:
            self._owners.update(id_.owners())
        self._named = NameReach(modules, free=judges.__contains__)
        self._named.add(self.ran)
        self.files = {id_.file for id_ in self._named.reached | self._named.looked_up}
        """The modules in which it names anything."""
        self._possible_calls = self._find_possible_calls(self.ran | ran_for_either, judges)
        candidates = (self._possible_calls.definitions | ran_for_either | ran_for_others) - judges
        self.ran |= {id_ for id_ in candidates if self._may_have_hit_cache(id_)}

    def has_run(self, id_: DefinitionId) -> bool:
        """Whether the code under test ran this function, or one that is defined inside it."""
        definitions = self._modules.definitions(id_)
        if any(definition.sort in _NEVER_FREE for definition in definitions):
            return False
        return id_ in self.ran or id_ in self._owners or self._may_have_hit_cache(id_)

    def names(self, id_: DefinitionId) -> bool:
        """Whether what it ran leads to this definition by names, even if that never ran."""
        return id_ in self._named.reached

    def names_function(self, id_: DefinitionId) -> bool:
        """Whether it names this definition, and that is a function."""
        definitions = self._modules.definitions(id_)
        return self.names(id_) and all(definition.sort == "function" for definition in definitions)

    def mentions(self, word: str) -> bool:
        """Whether a name, an attribute or a quoted text occurs in anything that it names."""
        return word in self._named.words

    def shares_class(self, id_: DefinitionId) -> bool:
        """Whether the code under test uses a class too.

        It does if it runs one of the methods, names the class, or uses an attribute with the name
        of one of the fields.
        """
        if id_ in self._owners or self.names(id_):
            return True
        fields: set[str] = set()
        for header in self._modules.definitions(id_):
            fields |= header.words  # a bare `x: int` is in the header, and is no member
        for member in self._modules.outline(id_.file).members(id_.name):
            if member.sort in ("field", "default"):
                fields.add(member.last_name)
        return not fields.isdisjoint(self._named.attributes)

    def _find_possible_calls(
        self, may_have_run: Set[DefinitionId], judges: Set[DefinitionId]
    ) -> _PossibleCalls:
        """Gather what it could have called: all that it names, except through idle functions.

        A function is idle if the watch would have seen a call of it, and saw none.
        """

        def is_judge_or_idle(id_: DefinitionId) -> bool:
            if id_ in judges:
                return True
            definitions = self._modules.definitions(id_)
            is_function = all(definition.sort == "function" for definition in definitions)
            return is_function and id_ not in may_have_run and not self._hides_calls(id_)

        direct = NameReach(self._modules, free=is_judge_or_idle)
        direct.add(self.ran)
        hidden = NameReach(self._modules, free=judges.__contains__)
        hidden.add(id_ for id_ in direct.reached if self._hides_calls(id_))
        return _PossibleCalls(direct.reached | hidden.reached, direct.words | hidden.words)

    def _hides_calls(self, id_: DefinitionId) -> bool:
        """Whether a definition's calls may go unseen: behind a cache, or as its module loads."""
        definitions = self._modules.definitions(id_)
        return any(source.may_be_cached or source.calls_on_load for source in definitions)

    def _may_have_hit_cache(self, id_: DefinitionId) -> bool:
        """Whether a function may be cached, and the code under test could have called it."""
        if not any(definition.may_be_cached for definition in self._modules.definitions(id_)):
            return False
        is_named_member = "." in id_.name and id_.last_name in self._possible_calls.words
        return is_named_member or id_ in self._possible_calls.definitions

    def _called_from(
        self, seeds: Set[DefinitionId], ran: Set[DefinitionId], barred: Set[DefinitionId]
    ) -> set[DefinitionId]:
        """Return the seeds, and the functions of `ran` that they lead to without passing `barred`.

        Code leads to the definitions that it names, to any method whose name occurs in it, and to
        the functions that are defined inside it.
        """
        reach = NameReach(self._modules, free=barred.__contains__)
        reach.add(seeds)
        while True:
            more = set()
            for id_ in ran - reach.reached - barred:
                is_named_member = "." in id_.name and id_.last_name in reach.words
                if is_named_member or self._is_inside_reached_function(id_, reach):
                    more.add(id_)
            if not more:
                return (reach.reached & ran) | (set(seeds) - barred)
            reach.add(more)

    def _is_inside_reached_function(self, id_: DefinitionId, reach: NameReach) -> bool:
        for owner in reach.reached.intersection(id_.owners()):
            if any(
                definition.sort == "function" for definition in self._modules.definitions(owner)
            ):
                return True
        return False
