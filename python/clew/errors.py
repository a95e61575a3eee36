"""angr's errors."""

from __future__ import annotations

from clew._missing import missing


class AngrError(Exception):
    """Of a project or a manager."""


class SimulationManagerError(AngrError):
    """A manager is misused."""


class AngrCallableError(AngrError):
    """No path returns from the function."""


class AngrCallableMultistateError(AngrCallableError):
    """The function forks, and was to be concrete."""


class SimError(Exception):
    """Of a state."""


class SimEngineError(SimError):
    """The code cannot run."""


class SimProcedureError(SimEngineError):
    """A procedure is misused."""


class SimZeroDivisionException(SimError):
    """The program divides by zero."""


class SimMergeError(SimError):
    """The states differ in more than values."""


class SimSolverError(SimError):
    """The solver has no such answer."""


class SimValueError(SimSolverError):
    """There are more or fewer solutions than were asked for."""


class SimUnsatError(SimValueError):
    """The constraints have no solution."""


class SimMemoryError(SimError):
    """An access makes no sense."""


class SimSegfaultException(SimMemoryError):
    """Memory refuses an access."""

    def __init__(self, addr: int, reason: str) -> None:
        super().__init__(f"{addr:#x} ({reason})")
        self.addr = addr
        self.reason = reason


SimSegfaultError = SimSegfaultException


def __getattr__(name: str) -> object:
    raise missing("angr.errors", name)
