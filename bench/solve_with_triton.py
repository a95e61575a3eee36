"""Concolic search with Triton, for a program at fixed addresses that calls only read and puts."""

import argparse
from typing import Any

import triton  # type: ignore[import-not-found]
from elftools.elf.elffile import ELFFile  # type: ignore[import-not-found]

STACK, STUBS = 0x7FFF_0000, 0x1000_0000
IMPORTS = ["exit", "read", "puts"]


def fresh_context(elf: Any) -> Any:
    context = triton.TritonContext(triton.ARCH.X86_64)
    for mode in ("ALIGNED_MEMORY", "AST_OPTIMIZATIONS", "CONSTANT_FOLDING", "ONLY_ON_SYMBOLIZED"):
        context.setMode(getattr(triton.MODE, mode), True)
    for segment in elf.iter_segments("PT_LOAD"):
        context.setConcreteMemoryAreaValue(segment["p_vaddr"], segment.data())
    names = elf.get_section_by_name(".dynsym")
    for slot in elf.get_section_by_name(".rela.plt").iter_relocations():
        stub = STUBS + IMPORTS.index(names.get_symbol(slot["r_info_sym"]).name)
        context.setConcreteMemoryValue(triton.MemoryAccess(slot["r_offset"], 8), stub)
    context.setConcreteRegisterValue(context.registers.rsp, STACK)
    context.setConcreteMemoryValue(triton.MemoryAccess(STACK, 8), STUBS)
    return context


def wins(context: Any, pc: int, data: bytes) -> bool:
    registers, value_of = context.registers, context.getConcreteRegisterValue
    while pc not in (STUBS, STUBS + IMPORTS.index("puts")):
        if pc == STUBS + IMPORTS.index("read"):
            context.setConcreteMemoryAreaValue(value_of(registers.rsi), data)
            for offset in range(len(data)):
                context.symbolizeMemory(triton.MemoryAccess(value_of(registers.rsi) + offset, 1))
            context.setConcreteRegisterValue(registers.rax, len(data))
        is_stub = 0 <= pc - STUBS < len(IMPORTS)
        context.processing(
            triton.Instruction(pc, b"\xc3" if is_stub else context.getConcreteMemoryAreaValue(pc, 16))
        )
        pc = value_of(registers.rip)
    return pc != STUBS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=argparse.FileType("rb"))
    parser.add_argument("--stdin", type=int, required=True)
    parser.add_argument("--solver", choices=["Z3", "BITWUZLA"], default="Z3")
    given = parser.parse_args()
    elf = ELFFile(given.program)
    entry = elf.get_section_by_name(".symtab").get_symbol_by_name("main")[0]["st_value"]
    waiting, paths = [(bytes(given.stdin), 0)], 0
    while waiting:
        (data, flipped), context = waiting.pop(), fresh_context(elf)
        context.setSolver(getattr(triton.SOLVER, given.solver))
        paths += 1
        if wins(context, entry, data):
            print("found", data.hex())
            return
        terms = context.getAstContext()
        before = [terms.equal(terms.bvtrue(), terms.bvtrue())]
        for depth, branch in enumerate(context.getPathConstraints()):
            taken = branch.getTakenPredicate()
            if depth >= flipped and (model := context.getModel(terms.land([*before, terms.lnot(taken)]))):
                changed = bytes(model[i].getValue() if i in model else byte for i, byte in enumerate(data))
                waiting.append((changed, depth + 1))
            before.append(taken)
    print(f"complete: {paths} paths")


if __name__ == "__main__":
    main()
