"""Files that a script gives a state, and that it reads back."""

from __future__ import annotations

from clew._missing import Partial, refuse, unsupported
from clew._native.claripy import BV, BVS, BVV, Concat
from clew.errors import SimError
from clew.state_plugins.posix import STDIN_INODE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from clew.sim_state import SimState

_LEAST_UNREAD = 64


class SimFile(Partial):
    """Without `content` it is symbolic: of `size` bytes, or else of any length up to 4,096."""

    _ends_by_default = True
    _has_packets = False

    def __init__(
        self,
        name: str | None = None,
        content: BV | bytes | str | None = None,
        size: BV | int | None = None,
        has_end: bool | None = None,
        **kwargs: Any,
    ) -> None:
        refuse("SimFile", kwargs, "seekable", "writable", "ident", "concrete")
        self.symbolic_size = size if isinstance(size, BV) and size.symbolic else None
        if self.symbolic_size is not None and content is not None:
            raise unsupported("a SimFile with both content and a symbolic size")
        if isinstance(size, BV):
            size = None if size.symbolic else int(size.concrete_value)
        self.name = self.ident = name
        self.has_end = self._ends_by_default if has_end is None else has_end
        self.initial_content = None if content is None else Concat(b"", content)
        if size is not None:
            given = BVV(b"") if self.initial_content is None else self.initial_content
            if 8 * size > len(given):
                given = Concat(given, BVS(f"file_{name}", 8 * size - len(given)))
            self.initial_content = given.get_bytes(0, size) if size else BVV(b"")
        self.state: SimState | None = None
        self._inode: int | None = None
        self._fd: int | None = None

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name}>"

    @staticmethod
    def of_state(state: SimState, name: str, inode: int | None, fd: int | None = None) -> SimFile:
        """A view of one of the state's files, or of an output stream."""
        file = SimFile(name)
        file.bind(state, inode)
        file._fd = fd
        return file

    def bind(self, state: SimState, inode: int | None) -> None:
        """Makes it a view of that file."""
        self.state, self._inode = state, inode

    def set_state(self, state: SimState) -> None:
        """Makes it a view of the same file in another state."""
        self.state = state

    def load_all(self, pins: bool = True) -> BV:
        """With `pins`, the lines and numbers that have been read keep their present length and spelling."""
        if self.state is not None and self._fd is not None:
            return BVV(self.state._path.output(self._fd))
        if self.state is not None and self._inode is not None:
            return self.state._path.contents(self._inode, pins)
        if self.initial_content is None:
            raise SimError("the file belongs to no state")
        return self.initial_content

    @property
    def size(self) -> BV:
        """In bytes."""
        if self.symbolic_size is not None:
            return self.symbolic_size
        return BVV(len(self.load_all(pins=False)) // 8, self.state.arch.bits if self.state else 64)

    @property
    def content(self) -> list[tuple[BV, BV]]:
        """As one packet, with its size."""
        contents = self.load_all()
        return [(contents, self.size)] if len(contents) else []

    def load(self, addr: BV | int, size: BV | int) -> BV:
        """Those bytes. Past the end lie zeros, but standard input that is still unread gets symbols."""
        number: Any = self.state.solver.eval if self.state else int
        start, count = number(addr), number(size)
        state = self.state
        if (
            state
            and self._inode == STDIN_INODE
            and state._notes.has_endless_stdin
            and not len(self.load_all())
        ):
            length = max(start + count, _LEAST_UNREAD)
            state.posix.set_stdin(SimFileStream("stdin", BVS("stdin", 8 * length)))
        return Concat(self.load_all(), bytes(start + count)).get_bytes(start, count) if count else BVV(b"")

    def read(self, pos: int, size: int) -> tuple[BV, int, int]:
        """The data, its size, and the position after it."""
        count = max(0, min(size, len(self.load_all()) // 8 - pos))
        return self.load(pos, count), count, pos + count

    def concretize(self, **kwargs: Any) -> Any:
        """The contents in one solution. Those of a stream of packets come as a list of at most one."""
        if self.state is None:
            raise SimError("the file belongs to no state")
        text: bytes = self.state.solver.eval(self.load_all(pins=False), bytes, **kwargs)
        return [text][: len(text)] if self._has_packets else text


class SimFileStream(SimFile):
    """As standard input, it goes on after its content unless it `has_end`."""

    _ends_by_default = False


class SimPackets(SimFileStream):
    """A stream whose content is at most one packet."""

    _has_packets = True

    def __init__(self, name: str, content: list[Any] | None = None, **kwargs: Any) -> None:
        if content and len(content) > 1:
            raise unsupported("several packets; give a SimFileStream their concatenation")
        packet = content[0] if content else None
        super().__init__(name, packet[0] if isinstance(packet, tuple) else packet, **kwargs)


SimPacketsStream = SimPackets
SimFileBase = SimFile


class SimFileDescriptor(Partial):
    """For procedures. It reads and writes as the system calls do."""

    def __init__(self, state: SimState, fd: int) -> None:
        self.state, self._fd = state, fd

    def _call(self, name: str, *arguments: BV | int) -> BV:
        result = self.state._path.call_stand_in(name, [self._fd, *arguments])
        if result is None:
            raise SimError(f"the path has ended in {name}")
        return result

    def read(self, pos: BV | int, size: BV | int) -> BV:
        """Into memory at `pos`. Returns the count."""
        return self._call("read", pos, size)

    def write(self, pos: BV | int, size: BV | int) -> BV:
        """From memory at `pos`. Returns the count."""
        return self._call("write", pos, size)

    def read_data(self, size: BV | int) -> tuple[BV, BV]:
        """The data and the count."""
        most = self.state.solver.max(size)
        buffer = self.state.heap.allocate(most)
        count = self.read(buffer, size)
        return self.state.memory.load(buffer, most), count

    def write_data(self, data: BV | bytes, size: BV | int | None = None) -> BV:
        """Returns the count."""
        most = len(Concat(b"", data)) // 8
        buffer = self.state.heap.allocate(most)
        self.state.memory.store(buffer, data)
        return self.write(buffer, most if size is None else size)

    def concretize(self, **kwargs: Any) -> bytes:
        """The same as `posix.dumps`."""
        return self.state.posix.dumps(self._fd, **kwargs)
