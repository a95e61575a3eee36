"""`python -m clew SCRIPT [ARGUMENTS]` runs a script that was written for angr, with its imports unchanged."""

from __future__ import annotations

import os
import runpy
import sys
from importlib import import_module
from importlib.machinery import ModuleSpec

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType

_STAND_INS = {"angr": "clew", "archinfo": "clew.archinfo", "claripy": "clew.claripy", "cle": "clew.cle"}


class _Aliases:
    """Finds angr's modules, and loads each as the very module that Clew has in its place."""

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        package, dot, rest = name.partition(".")
        if package not in _STAND_INS:
            return None
        own_name = _STAND_INS[package] + dot + rest
        try:
            module = import_module(own_name)
        except ModuleNotFoundError as error:
            if error.name != own_name:
                raise
            raise ModuleNotFoundError(f"Clew does not provide {name}", name=name) from None
        return ModuleSpec(name, self, loader_state=module)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        """Lets Python make a placeholder, since it would rename the real module."""

    def exec_module(self, placeholder: ModuleType) -> None:
        assert placeholder.__spec__
        sys.modules[placeholder.__name__] = placeholder.__spec__.loader_state


def stand_in_for_angr() -> None:
    """From now on, importing angr, claripy, cle or archinfo gives Clew's modules."""
    sys.meta_path.insert(0, _Aliases())


def main() -> int:
    if sys.argv[1:2] in ([], ["-h"], ["--help"]):
        print(__doc__, file=sys.stdout if sys.argv[1:] else sys.stderr)
        return 0 if sys.argv[1:] else 2
    script = sys.argv[1]
    if not os.path.isfile(script):
        print(f"python -m clew: there is no script {script!r}", file=sys.stderr)
        return 2
    del sys.argv[0]
    # Python has put the current folder where it would have put the script's.
    if not sys.flags.isolated and not getattr(sys.flags, "safe_path", False):
        sys.path[0] = os.path.dirname(os.path.realpath(script))
    stand_in_for_angr()
    runpy.run_path(script, run_name="__main__")
    return 0


if __name__ == "__main__":
    sys.exit(main())
