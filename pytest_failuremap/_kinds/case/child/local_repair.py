"""A repair that runs in the same process as the checks."""

from collections.abc import Callable
from typing import Any

from .executor import CompiledRun
from .load_repair import HARNESS_NAMES, load_module, load_source, visible_names
from .messages import RepairCode
from .observer import Observer
from .sharing import Sharing, outer_names

OnError = Callable[[BaseException], None]


class LocalRepair:
    """The `Candidate` for a repair that is imported or executed here.

    `on_error` is given each exception that ends a statement.
    """

    def __init__(
        self,
        repair: RepairCode,
        compiled: CompiledRun,
        observer: Observer,
        on_error: OnError | None = None,
    ) -> None:
        self._repair = repair
        self._code = compiled.repair_code
        self._script = compiled.script
        self._observer = observer
        self._on_error = on_error

    def load(self) -> Any:
        """Load the repair, and return its function.

        A module is simply imported. Source is run with a copy of the script's globals, which the
        observer then keeps in step, unless it `stands_alone`.
        """
        name = self._repair["name"]
        if self._code is None:
            return load_module(self._repair["module"], name)
        if self._repair.get("stands_alone"):
            function, _ = load_source(self._code, name, {})
            return function
        visible = visible_names(self._observer.namespace, self._script.entry)
        function, repair_namespace = load_source(self._code, name, visible)
        self._observer.sharing = self._sharing(visible, repair_namespace)
        return function

    def on_fault(self, error: BaseException) -> None:
        if self._on_error:
            self._on_error(error)

    def should_stop(self) -> bool:
        return False

    def _sharing(self, visible: dict[str, Any], repair_namespace: dict[str, Any]) -> Sharing:
        """Work out which of the script's names the repair may read, and which it may rebind."""
        script = self._script
        defined_by_repair = set()
        for name, value in repair_namespace.items():
            if name not in visible or visible[name] is not value:
                defined_by_repair.add(name)
        # A repair is often an edited copy of the broken `solve`, so it may use the same globals,
        # even those that the script has yet to define.
        broken_solve = script.codes[script.binders(script.entry)[0]]
        wanted = outer_names(broken_solve) | visible.keys()
        hidden = {script.entry, *script.aliases, *HARNESS_NAMES}
        readable = wanted - defined_by_repair - hidden
        writable = script.declared_global() - hidden
        return Sharing(self._observer.namespace, repair_namespace, readable, writable)
