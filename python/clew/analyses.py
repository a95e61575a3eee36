"""The functions and blocks of the program, recovered without running it."""

from __future__ import annotations

from bisect import bisect_right

from clew._missing import Partial, refuse

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Any

    from clew.block import Block
    from clew.project import Project

# They tune angr's search for code.
_HARMLESS = """normalize fail_fast force_complete_scan force_smart_scan show_progressbar
    resolve_indirect_jumps data_references cross_references detect_tail_calls symbols function_prologues
    regions""".split()


class CFGNode(Partial):
    """A block that no other overlaps."""

    def __init__(self, project: Project, addr: int, size: int, function_address: int) -> None:
        self._project = project
        self.addr, self.size, self.function_address = addr, size, function_address
        #: Where its jump or call leads, and for a return, where the function's calls come back to.
        self.successors: list[CFGNode] = []
        self.predecessors: list[CFGNode] = []
        self._following: list[int] = []
        self._callee: int | None = None
        self._calls = self._returns = False

    def __repr__(self) -> str:
        return f"<CFGNode {self.addr:#x}[{self.size}]>"

    @property
    def block(self) -> Block:
        """Its code."""
        return self._project.factory.block(self.addr, size=self.size)

    @property
    def instruction_addrs(self) -> list[int]:
        """Where its instructions start."""
        return self.block.instruction_addrs


class _View(list):  # type: ignore[type-arg]
    """networkx lets scripts call its views too."""

    def __call__(self) -> _View:
        return self


class Graph(Partial):
    """The little of networkx's interface that scripts use to walk a graph."""

    def __init__(self, successors: dict[Any, list[Any]]) -> None:
        self._successors = successors

    def __len__(self) -> int:
        return len(self._successors)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._successors)

    @property
    def nodes(self) -> _View:
        """All of them."""
        return _View(self._successors)

    @property
    def edges(self) -> _View:
        """As pairs."""
        return _View((node, after) for node, successors in self._successors.items() for after in successors)

    def number_of_nodes(self) -> int:
        """The same as its length."""
        return len(self)

    def number_of_edges(self) -> int:
        """Their count."""
        return len(self.edges)

    def successors(self, node: Any) -> Iterator[Any]:
        """Where its edges lead."""
        return iter(self._successors[node])

    def predecessors(self, node: Any) -> Iterator[Any]:
        """Where edges to it come from."""
        return (before for before, successors in self._successors.items() if node in successors)


class Function(Partial):
    """Its blocks, and the calls in them."""

    def __init__(self, addr: int, name: str, is_plt: bool = False, is_simprocedure: bool = False) -> None:
        self.addr, self.name, self.is_plt, self.is_simprocedure = addr, name, is_plt, is_simprocedure
        self._nodes: dict[int, CFGNode] = {}

    def __repr__(self) -> str:
        return f"<Function {self.name} ({self.addr:#x})>"

    @property
    def nodes(self) -> list[CFGNode]:
        """By address."""
        return list(self._nodes.values())

    @property
    def blocks(self) -> Iterator[Block]:
        """Their code."""
        return (node.block for node in self.nodes)

    @property
    def block_addrs(self) -> set[int]:
        """Their addresses."""
        return set(self._nodes)

    block_addrs_set = block_addrs

    @property
    def size(self) -> int:
        """In bytes."""
        return sum(node.size for node in self.nodes)

    @property
    def startpoint(self) -> CFGNode | None:
        """The first block."""
        return self._nodes.get(self.addr)

    @property
    def ret_sites(self) -> list[CFGNode]:
        """The blocks that return."""
        return [node for node in self.nodes if node._returns]

    @property
    def endpoints(self) -> list[CFGNode]:
        """The blocks that lead to no other of its blocks."""
        return [node for node in self.nodes if self._nodes.keys().isdisjoint(node._following)]

    @property
    def graph(self) -> Graph:
        """The jumps between its blocks, with a call leading to where it comes back."""
        return Graph(
            {
                node: [self._nodes[each] for each in node._following if each in self._nodes]
                for node in self.nodes
            }
        )

    def get_call_sites(self) -> list[int]:
        """The addresses of the blocks that end with a call."""
        return [node.addr for node in self.nodes if node._calls]

    def get_call_target(self, callsite_addr: int) -> int | None:
        """The function that the block calls, if that is known."""
        node = self._nodes.get(callsite_addr)
        return node._callee if node else None

    def get_call_return(self, callsite_addr: int) -> int | None:
        """Where the block's call comes back to."""
        node = self._nodes.get(callsite_addr)
        return node.addr + node.size if node and node._calls else None

    def loops(self) -> dict[int, set[int]]:
        """The addresses of each loop's blocks, by that of its header."""
        loops: dict[int, set[int]] = {}
        before: dict[int, list[int]] = {address: [] for address in self._nodes}
        for source, target in self.graph.edges():
            before[target.addr].append(source.addr)
        for header, sources in before.items():
            for source in sources:
                # The edge leads back if its source cannot be reached from the entry without the header.
                body, pending = {header}, [source]
                while pending and (self.addr == header or self.addr not in body):
                    if (address := pending.pop()) not in body:
                        body.add(address)
                        pending += before[address]
                if self.addr == header or self.addr not in body:
                    loops.setdefault(header, set()).update(body)
        return loops


class FunctionManager(dict):  # type: ignore[type-arg]
    """The functions by address. A name is a key too."""

    def __missing__(self, key: object) -> Function:
        if not isinstance(key, str) or (function := self.function(name=key)) is None:
            raise KeyError(key)
        return function

    def __contains__(self, key: object) -> bool:
        return self.get(key) is not None

    def get(self, key: Any, default: Any = None) -> Any:
        """By address or name."""
        return (self.function(name=key) if isinstance(key, str) else super().get(key)) or default

    def function(
        self, addr: int | None = None, name: str | None = None, plt: bool | None = None
    ) -> Function | None:
        """By address or name. A stub comes before the import that it leads to."""
        if addr is not None:
            return super().get(addr)
        return next((each for each in self.get_by_name(name) if plt is None or each.is_plt == plt), None)

    def get_by_name(self, name: str | None) -> Iterator[Function]:
        """All that have the name."""
        return (function for function in self.values() if function.name == name)

    def get_by_addr(self, addr: int) -> Function:
        """Raises `KeyError` if none starts there."""
        function: Function = self[addr]
        return function

    def floor_func(self, addr: int) -> Function | None:
        """The last that starts at or before the address."""
        return self.get(max((start for start in self if start <= addr), default=-1))  # type: ignore[no-any-return]

    @property
    def callgraph(self) -> Graph:
        """By address."""
        return Graph(
            {
                start: sorted({node._callee for node in each.nodes} & self.keys())
                for start, each in self.items()
            }
        )


class KnowledgeBase(Partial):
    """What a CFG has found."""

    def __init__(self, project: Project) -> None:
        self.functions = FunctionManager()
        self.obj = project.loader.main_object

    @property
    def callgraph(self) -> Graph:
        """The calls between the functions."""
        return self.functions.callgraph


class CFGFast(Partial):
    """The program's own code. Its blocks never overlap, as with angr's `normalize`."""

    normalized = True

    def __init__(self, project: Project, kb: KnowledgeBase) -> None:
        self.project, self.kb, self.functions, self.model = project, kb, kb.functions, self
        loader = project.loader
        stubs = loader.main_object.reverse_plt
        self._nodes: dict[int, CFGNode] = {}
        for address, size, function, following, callee, calls, returns in project._native.flow(
            project.entry, list(stubs)
        ):
            node = self._nodes[address] = CFGNode(project, address, size, function)
            node._following, node._callee, node._calls, node._returns = following, callee, calls, returns
        self._starts = list(self._nodes)

        self.functions.clear()
        for address in sorted({node.function_address for node in self._nodes.values()}):
            symbol = loader.find_symbol(address)
            name = stubs.get(address) or (
                symbol.name if symbol else "_start" if address == project.entry else f"sub_{address:x}"
            )
            self.functions[address] = Function(address, name, is_plt=address in stubs)
        for name in loader.main_object.imports:
            if (
                (symbol := loader.find_symbol(name))
                and symbol.is_function
                and symbol.rebased_addr not in self.functions
            ):
                self.functions[symbol.rebased_addr] = Function(
                    symbol.rebased_addr, name, is_simprocedure=True
                )
        for node in self._nodes.values():
            self.functions[node.function_address]._nodes[node.addr] = node
        for node in self._nodes.values():
            self._connect(node)

    def _connect(self, node: CFGNode) -> None:
        """A call of the program's own code comes back through that function's returns."""
        callee = self.functions.get(node._callee)
        sources = callee.ret_sites if callee and not callee.is_plt and not callee.is_simprocedure else [node]
        edges = [(node, node._callee)] + [
            (source, target) for source in sources for target in node._following
        ]
        for source, address in edges:
            if (target := self._nodes.get(address or -1)) and target not in source.successors:
                source.successors.append(target)
                target.predecessors.append(source)

    def normalize(self) -> None:
        """Does nothing: it is so already."""

    @property
    def graph(self) -> Graph:
        """Of all blocks."""
        return Graph({node: node.successors for node in self._nodes.values()})

    def nodes(self) -> list[CFGNode]:
        """All blocks, by address."""
        return list(self._nodes.values())

    def get_any_node(self, addr: int, anyaddr: bool = False) -> CFGNode | None:
        """The block that starts there, or with `anyaddr` holds the address."""
        if not anyaddr or not self._starts:
            return self._nodes.get(addr)
        node = self._nodes[self._starts[bisect_right(self._starts, addr) - 1]]
        return node if 0 <= addr - node.addr < node.size else None

    def get_all_nodes(self, addr: int, anyaddr: bool = False) -> list[CFGNode]:
        """The same as a list."""
        node = self.get_any_node(addr, anyaddr)
        return [node] if node else []


class Analyses(Partial):
    """`project.analyses`. Clew has no static analyses but this one."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self.kb = KnowledgeBase(project)

    def CFGFast(self, **kwargs: Any) -> CFGFast:
        """Recovers the functions, and keeps them in `project.kb`."""
        refuse("CFGFast", kwargs, *_HARMLESS)
        return CFGFast(self._project, self.kb)

    CFG = CFGFast
