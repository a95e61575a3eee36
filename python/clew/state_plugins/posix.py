"""Descriptors and files."""

from __future__ import annotations

import os

from clew._missing import Partial
from clew._native.claripy import BV, BVS, BVV, And, Concat

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from clew.sim_state import SimState
    from clew.storage.file import SimFile, SimFileDescriptor

STDIN_INODE = 0
#: How many symbolic bytes follow the contents of a stream that has no end.
_MORE_INPUT = 64


class SimSystemPosix(Partial):
    """The running process's descriptors."""

    __slots__ = ("state",)

    def __init__(self, state: SimState) -> None:
        self.state = state

    def dumps(self, fd: int, **kwargs: Any) -> bytes:
        """What has been written to the descriptor, or read from it, in one solution."""
        state = self.state
        if kwargs.get("extra_constraints"):
            state = state.copy()
            state.add_constraints(*kwargs["extra_constraints"])
        if fd in (1, 2):
            return state._path.output(fd)
        inode = STDIN_INODE if fd == 0 else state._path.inode_of(fd)
        if inode is None:
            raise KeyError(fd)
        text: bytes = state.solver.eval(state._path.contents(inode, False), bytes)
        more = state._path.notes and state._path.notes.more_input
        if fd == 0 and isinstance(more, BV) and not more.variables & And(*state.solver.constraints).variables:
            return text[:-_MORE_INPUT]
        return text

    def dump_file_by_path(self, path: str | bytes, **kwargs: Any) -> bytes | None:
        """The same for a file."""
        file = self.state.fs.get(path)
        text: bytes | None = None if file is None else file.concretize(**kwargs)
        return text

    def set_stdin(self, given: Any) -> None:
        """Takes what a state's `stdin` argument does. A class of files leaves it symbolic and endless."""
        notes, is_text = self.state._notes, isinstance(given, (BV, bytes, bytearray, str))
        notes.has_stdin_file = is_text or not given._has_packets
        if isinstance(given, type):
            return
        contents = Concat(b"", given) if is_text else given.initial_content
        if contents is None:
            if given.symbolic_size is not None:
                notes.has_endless_stdin = False
                self.state._path.set_size(STDIN_INODE, given.symbolic_size)
            return
        notes.has_endless_stdin = False
        if not is_text and not given.has_end:
            more = notes.more_input = BVS("stdin", 8 * _MORE_INPUT)
            contents = Concat(contents, more)
        self.state._path.set_stdin(contents)

    def _stream(self, name: str, inode: int | None = None, fd: int | None = None) -> SimFile:
        from clew.storage.file import SimFile

        file, notes = SimFile.of_state(self.state, name, inode, fd), self.state._path.notes
        file._has_packets = fd is not None or not (notes and notes.has_stdin_file)
        return file

    @property
    def stdin(self) -> SimFile:
        """All of standard input, as far as there is any yet."""
        return self._stream("stdin", STDIN_INODE)

    @property
    def stdout(self) -> SimFile:
        """What has been written."""
        return self._stream("stdout", fd=1)

    @property
    def stderr(self) -> SimFile:
        """What has been written."""
        return self._stream("stderr", fd=2)

    @property
    def fd(self) -> dict[int, SimFileDescriptor]:
        """Those that are open."""
        from clew.storage.file import SimFileDescriptor

        return {fd: SimFileDescriptor(self.state, fd) for fd in self.state._path.descriptors()}

    def get_fd(self, fd: BV | int) -> SimFileDescriptor | None:
        """None unless it is open."""
        return self.fd.get(self.state.solver.eval_one(fd))

    @property
    def argc(self) -> BV:
        """The number of arguments."""
        return self.state.memory.load(
            self.state._path.stack_start, self.state.arch.bytes, self.state.arch.memory_endness
        )[31:0]

    @property
    def environ(self) -> BV:
        """The address of the table of variables."""
        return self.argv + (self.argc + 1).zero_extend(self.state.arch.bits - 32) * self.state.arch.bytes

    @property
    def argv(self) -> BV:
        """The address of their table."""
        return BVV(self.state._path.stack_start + self.state.arch.bytes, self.state.arch.bits)


class SimFilesystem(Partial):
    """The files that the script has made or the program has written."""

    __slots__ = ("state",)

    def __init__(self, state: SimState) -> None:
        self.state = state

    def insert(self, path: str | bytes, simfile: SimFile | BV | bytes | str) -> bool:
        """Puts a file there, and makes the folders on the way."""
        if isinstance(simfile, (BV, bytes, str)):
            self.state._path.add_file(os.fsencode(path), Concat(b"", simfile))
        else:
            contents = simfile.initial_content
            if contents is not None and not simfile.has_end:
                contents = Concat(contents, BVS(f"file_{simfile.name}", 8 * _MORE_INPUT))
            self.state._path.add_file(os.fsencode(path), contents)
            inode = self.state._path.inode_at(os.fsencode(path))
            simfile.bind(self.state, inode)
            if simfile.symbolic_size is not None and inode is not None:
                self.state._path.set_size(inode, simfile.symbolic_size)
        return True

    def get(self, path: str | bytes) -> SimFile | None:
        """The file as this state has it."""
        from clew.storage.file import SimFile

        inode = self.state._path.inode_at(os.fsencode(path))
        return None if inode is None else SimFile.of_state(self.state, os.fsdecode(path), inode)

    def delete(self, path: str | bytes) -> bool:
        """Returns whether it was there."""
        return self.state._path.remove_file(os.fsencode(path))
