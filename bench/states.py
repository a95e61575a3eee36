"""Times what scripts do to states. Run it with angr's Python, and through `python -m clew`."""

import importlib
import logging
import time
import timeit

# loop: add rax, rbx; xor rbx, rax; rol rax, 3; dec rcx; jnz loop; ret
CODE = bytes.fromhex("4801d84831c348c1c00348ffc975f1c3")
SETUP = """
project = angr.load_shellcode(CODE, "amd64", load_address=0x1000)
state = project.factory.call_state(0x1000)
state.regs.rax, state.regs.rbx, state.regs.rcx = 1, 2, 100
plain = state.copy()
x, text = angr.claripy.BVS("x", 32), angr.claripy.BVS("text", 256)
state.memory.store(0x8000, text)
state.memory.store(0x9000, bytes(range(64)))
state.add_constraints(x > 10, x * x < 5000, text.get_byte(0) == 65)
hooked = angr.load_shellcode(CODE, "amd64", load_address=0x1000)
hooked.hook(0x1003, lambda state: None)
start = hooked.factory.call_state(0x1000)
start.regs.rax, start.regs.rbx, start.regs.rcx = 1, 2, 100
"""
CASES = {
    "eval": ("state.solver.eval(x)", 2000),
    "eval as bytes": ("state.solver.eval(text, cast_to=bytes)", 2000),
    "eval after a new constraint": (
        "s = state.copy(); s.add_constraints(x * 3 == 126); s.solver.eval(x)",
        200,
    ),
    "copy": ("state.copy()", 2000),
    "step": ("plain.step()", 500),
    "100 blocks": ("project.factory.simgr(plain).run()", 5),
    "100 blocks with a hook in each": ("hooked.factory.simgr(start).run()", 5),
    "memory.load": ("state.memory.load(0x9000, 8)", 2000),
    "memory.load of symbols": ("state.memory.load(0x8000, 32)", 2000),
    "memory.store": ("state.memory.store(0x9100, x)", 2000),
    "regs": ("state.regs.rax", 2000),
}


def main() -> None:
    names = {"angr": importlib.import_module("angr"), "CODE": CODE}
    logging.disable(logging.WARNING)
    for name, (statement, runs) in CASES.items():
        seconds = min(timeit.repeat(statement, SETUP, time.process_time, 3, runs, names)) / runs
        print(f"{seconds * 1e6:10.2f} us  {name}")


if __name__ == "__main__":
    main()
