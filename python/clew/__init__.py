"""Clew, a symbolic execution engine: its own commands, and the interface of angr.

Everything is loaded when it is first used, so importing this costs next to nothing.
"""

import sys

# Importing `typing` would take longer than all the rest.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from clew import claripy as claripy
    from clew import exploration_techniques as exploration_techniques
    from clew import net as net
    from clew import results as results
    from clew import sim_options as sim_options
    from clew import storage as storage
    from clew import vm as vm
    from clew._native import Error as Error
    from clew._native import __version__ as __version__
    from clew.block import Block as Block
    from clew.calling_conventions import PointerWrapper as PointerWrapper
    from clew.calling_conventions import SimCC as SimCC
    from clew.calling_conventions import default_cc as default_cc
    from clew.commands import batch as batch
    from clew.commands import compare as compare
    from clew.commands import driver as driver
    from clew.commands import explain as explain
    from clew.commands import explore as explore
    from clew.commands import profile as profile
    from clew.commands import replay as replay
    from clew.commands import reverse as reverse
    from clew.commands import run as run
    from clew.commands import solve as solve
    from clew.commands import stability as stability
    from clew.commands import trace as trace
    from clew.errors import AngrCallableError as AngrCallableError
    from clew.errors import AngrError as AngrError
    from clew.errors import SimEngineError as SimEngineError
    from clew.errors import SimError as SimError
    from clew.errors import SimMemoryError as SimMemoryError
    from clew.errors import SimMergeError as SimMergeError
    from clew.errors import SimProcedureError as SimProcedureError
    from clew.errors import SimSegfaultError as SimSegfaultError
    from clew.errors import SimSegfaultException as SimSegfaultException
    from clew.errors import SimSolverError as SimSolverError
    from clew.errors import SimulationManagerError as SimulationManagerError
    from clew.errors import SimUnsatError as SimUnsatError
    from clew.errors import SimValueError as SimValueError
    from clew.errors import SimZeroDivisionException as SimZeroDivisionException
    from clew.exploration_techniques import ExplorationTechnique as ExplorationTechnique
    from clew.plugins import Contract as Contract
    from clew.plugins import Path as Path
    from clew.plugins import Plugin as Plugin
    from clew.plugins import Sample as Sample
    from clew.procedures import SIM_PROCEDURES as SIM_PROCEDURES
    from clew.project import Project as Project
    from clew.project import load_shellcode as load_shellcode
    from clew.sim_manager import SimulationManager as SimulationManager
    from clew.sim_procedure import SimProcedure as SimProcedure
    from clew.sim_state import SimState as SimState
    from clew.state_plugins.inspect import BP as BP
    from clew.state_plugins.inspect import BP_AFTER as BP_AFTER
    from clew.state_plugins.inspect import BP_BEFORE as BP_BEFORE
    from clew.state_plugins.inspect import BP_BOTH as BP_BOTH
    from clew.state_plugins.plugin import SimStatePlugin as SimStatePlugin
    from clew.storage.file import SimFile as SimFile
    from clew.storage.file import SimFileBase as SimFileBase
    from clew.storage.file import SimFileStream as SimFileStream
    from clew.storage.file import SimPackets as SimPackets
    from clew.storage.file import SimPacketsStream as SimPacketsStream

    options = sim_options

# The module that each name comes from. Submodules need no entry.
_HOMES = {
    "Error": "_native",
    "__version__": "_native",
    **dict.fromkeys(("explain", "explore", "replay", "run", "solve"), "commands"),
    **dict.fromkeys(("batch", "compare", "profile", "stability", "trace"), "commands"),
    **dict.fromkeys(("driver", "reverse"), "commands"),
    **dict.fromkeys(("Project", "load_shellcode"), "project"),
    **dict.fromkeys(("Contract", "Path", "Plugin", "Sample"), "plugins"),
    "SimState": "sim_state",
    "SimulationManager": "sim_manager",
    "SimProcedure": "sim_procedure",
    "SIM_PROCEDURES": "procedures",
    "ExplorationTechnique": "exploration_techniques",
    **dict.fromkeys(
        ("SimFile", "SimFileBase", "SimFileStream", "SimPackets", "SimPacketsStream"), "storage.file"
    ),
    **dict.fromkeys(("BP", "BP_AFTER", "BP_BEFORE", "BP_BOTH"), "state_plugins.inspect"),
    "SimStatePlugin": "state_plugins.plugin",
    **dict.fromkeys(("PointerWrapper", "SimCC", "default_cc"), "calling_conventions"),
    "Block": "block",
    **dict.fromkeys(
        (
            "AngrError",
            "AngrCallableError",
            "SimError",
            "SimEngineError",
            "SimMemoryError",
            "SimMergeError",
            "SimProcedureError",
            "SimulationManagerError",
            "SimZeroDivisionException",
            "SimSegfaultError",
            "SimSegfaultException",
            "SimSolverError",
            "SimUnsatError",
            "SimValueError",
        ),
        "errors",
    ),
}


def _load(module: str) -> object:
    __import__(module)
    return sys.modules[module]


def __getattr__(name: str) -> object:
    if name in _HOMES:
        value = globals()[name] = getattr(_load(f"clew.{_HOMES[name]}"), name)
        return value
    try:
        return _load(f"clew.{name}")
    except ModuleNotFoundError as error:
        if error.name != f"clew.{name}":
            raise
    from clew._missing import missing

    raise missing("clew", name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})
