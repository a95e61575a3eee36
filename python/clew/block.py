"""The instructions from an address to the next jump."""

from __future__ import annotations

from clew._missing import Partial, refuse
from clew._native import script
from clew.errors import SimEngineError
from clew.successors import MOST_BYTES, MOST_INSTRUCTIONS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from clew.project import Project
    from clew.sim_state import SimState


class CapstoneInsn(Partial):
    """An instruction as text."""

    def __init__(self, address: int, code: bytes, text: str) -> None:
        self.address, self.bytes, self.size = address, code, len(code)
        self.mnemonic, _, self.op_str = text.partition(" ")

    def __str__(self) -> str:
        return f"{self.address:#x}:\t{self.mnemonic}\t{self.op_str}"

    def __repr__(self) -> str:
        return f'<CapstoneInsn "{self.mnemonic}" for {self.address:#x}>'

    @property
    def insn(self) -> CapstoneInsn:
        """Itself."""
        return self

    def insn_name(self) -> str:
        """The mnemonic."""
        return self.mnemonic


class CapstoneBlock(Partial):
    """A block as text."""

    def __init__(self, addr: int, insns: list[CapstoneInsn]) -> None:
        self.addr, self.insns = addr, insns

    def __str__(self) -> str:
        return "\n".join(map(str, self.insns))

    def pp(self) -> None:
        """Prints it."""
        print(self)


class IRSB(Partial):
    """How a block ends. Clew does not show VEX's statements."""

    def __init__(self, jumpkind: str, targets: list[int]) -> None:
        self.jumpkind, self.constant_jump_targets = jumpkind, set(targets)


class Block(Partial):
    """From the project's memory, or from that of `backup_state`."""

    def __init__(
        self,
        addr: int,
        project: Project,
        size: int | None = None,
        num_inst: int | None = None,
        backup_state: SimState | None = None,
        thumb: bool = False,
        **kwargs: Any,
    ) -> None:
        refuse("a block", kwargs, "opt_level", "cross_insn_opt")
        self.addr, self.arch = addr | thumb, project.arch
        self.thumb = self.arch.name == "ARMEL" and self.addr % 2 == 1
        path = backup_state._path if backup_state else None
        outline = project._native.outline(path, self.addr, size or MOST_BYTES, num_inst or MOST_INSTRUCTIONS)
        if outline is None:
            raise SimEngineError(f"No bytes in memory for block starting at {addr:#x}.")
        self.bytes, self.instruction_addrs, jumpkind, targets = outline
        self.size, self.instructions = len(self.bytes), len(self.instruction_addrs)
        self.vex = IRSB(jumpkind, targets)

    def __repr__(self) -> str:
        return f"<Block for {self.addr:#x}, {self.size} bytes>"

    @property
    def capstone(self) -> CapstoneBlock:
        """Its instructions as text."""
        lines = script.disassemble(self.arch.clew_name, self.addr, self.bytes)
        starts = [address - lines[0][0] for address, _ in lines] + [self.size]
        spans = zip(starts, starts[1:], lines, strict=False)
        return CapstoneBlock(
            self.addr,
            [CapstoneInsn(self.addr + start, self.bytes[start:end], text) for start, end, (_, text) in spans],
        )

    disassembly = capstone

    def pp(self) -> None:
        """Prints its instructions."""
        self.capstone.pp()
