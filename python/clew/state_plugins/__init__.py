"""The parts of a state. Each is a view of the engine's state, and holds nothing itself."""

from __future__ import annotations

from clew._missing import missing


def __getattr__(name: str) -> object:
    if name in ("SimStatePlugin", "SimStateLibc"):
        return getattr(__import__("clew.state_plugins.plugin", fromlist=[name]), name)
    if name in ("inspect", "plugin"):
        return __import__(f"clew.state_plugins.{name}", fromlist=[name])
    raise missing("angr.state_plugins", name)
