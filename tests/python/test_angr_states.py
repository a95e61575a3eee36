"""Projects, states and calls."""

import subprocess
import unittest

import clew as angr
from clew import claripy
from harness import TRIPLETS, build
from scripting import GUESTS, PLAIN, Guest, churn


class Loading(unittest.TestCase):
    def test_addresses_are_those_of_objdump_at_angrs_base(self):
        for flags, arch, base in ((PLAIN, "x86_64", 0x400000), ("-O1 -no-pie", "i686", 0)):
            guest = Guest(flags, arch)
            listing = subprocess.check_output(["objdump", "-d", guest.program], text=True).splitlines()
            labels = {
                line.split()[1][1:-2]: int(line.split()[0], 16) + base
                for line in listing
                if line.endswith(">:")
            }
            self.assertEqual(guest["win"], labels["win"])
            stubs = {
                name[:-4]: address
                for name, address in labels.items()
                if name.endswith("@plt") and "-" not in name
            }
            self.assertEqual(guest.project.loader.main_object.plt, stubs)
            self.assertEqual(guest.project.loader.find_symbol(guest["win"] + 1, fuzzy=True).name, "win")
        self.assertEqual(Guest(main_opts={"base_addr": 0x100000}).project.loader.min_addr, 0x100000)

    def test_every_architecture(self):
        for arch in TRIPLETS:
            with self.subTest(arch):
                guest = Guest("-O1", arch)
                secret = claripy.BVS("secret", 8 * 8)
                found = (
                    guest.manager("a", secret)
                    .explore(find=lambda s: b"granted" in s.posix.dumps(1))
                    .one_found
                )
                self.assertTrue(guest.grants("a", found.solver.eval(secret, cast_to=bytes).split(b"\0")[0]))
                widen = guest.factory.callable(guest["widen"], "long long widen(int, long long)")
                self.assertEqual(widen(-3, 1 << 40).concrete_value, -3 * (1 << 40) % 2**64)
                total = guest.factory.callable(guest["sum"], "int sum(const int *numbers, int count)")
                self.assertEqual(total([1, 2, 300], 3).concrete_value, 303)

    def test_static_programs_with_and_without_procedures(self):
        for names in ((), ("fgets", "puts", "strncmp", "__libc_start_main")):
            for flags in ("-O0 -static", "-O0 -static -fno-builtin"):
                guest = Guest(flags)
                for name in names:
                    guest.project.hook_symbol(name, angr.SIM_PROCEDURES["libc"][name]())
                for manager in (guest.manager("l"), guest.calling("read_line")):
                    manager.explore(find=lambda state: b"granted" in state.posix.dumps(1))
                    self.assertTrue(guest.grants("l", stdin=manager.one_found.posix.dumps(0)))

    def test_cpp_gets_its_real_library(self):
        program = build(GUESTS / "streams.cpp")
        manager = angr.Project(program).factory.simgr()
        text = manager.explore(find=lambda state: b"granted" in state.posix.dumps(1)).one_found.posix.dumps(0)
        self.assertIn(b"granted", subprocess.run([program], input=text, capture_output=True).stdout)

    def test_shellcode_and_patches(self):
        # lea eax, [rdi + rdi * 2]; ret
        project = angr.load_shellcode(bytes.fromhex("8d047fc3"), "amd64", load_address=0x1234)
        self.assertEqual(project.factory.callable(project.entry)(7).concrete_value, 21)
        block = project.factory.block(project.entry)
        self.assertEqual([each.mnemonic for each in block.capstone.insns], ["lea", "ret"])
        self.assertEqual((block.instruction_addrs, block.vex.jumpkind), ([0x1234, 0x1237], "Ijk_Ret"))
        project.loader.memory.store(0x1236, b"\xbf")
        self.assertEqual(project.factory.callable(project.entry)(7).concrete_value, 35)

    def test_functions_and_blocks(self):
        guest = Guest()
        cfg = guest.project.analyses.CFGFast()
        functions = cfg.kb.functions
        self.assertEqual(
            {functions[each].name for each in cfg.kb.callgraph.successors(guest["judge"])}, {"win", "lose"}
        )
        self.assertTrue(functions["puts"].is_plt)
        for name in ("churn", "main", "count_capitals"):
            self.assertEqual(functions[name].size, guest.project.loader.find_symbol(name).size)
        ran = guest.calling("churn", 2).run().one_deadended.history.bbl_addrs
        self.assertLessEqual(set(ran), functions["churn"].block_addrs)
        self.assertEqual([node.addr for node in functions["churn"].ret_sites], ran[-1:])


class States(unittest.TestCase):
    def setUp(self):
        self.guest = Guest()
        self.state = self.guest.factory.blank_state()

    def test_byte_order(self):
        memory, mem = self.state.memory, self.state.mem
        memory.store(0x1000, b"ABCDEFGHIJ")
        self.assertEqual(memory.load(0x1000, 10).concrete_value, int.from_bytes(b"ABCDEFGHIJ", "big"))
        self.assertEqual(
            memory.load(0x1000, 10, endness="Iend_LE").concrete_value, int.from_bytes(b"ABCDEFGHIJ", "little")
        )
        memory.store(0x1000, claripy.BVV(0xAABBCCDD, 32), size=2, endness="Iend_LE")
        self.assertEqual(memory.load(0x1000, 3).concrete_value, 0xDDCC43)
        mem[0x2000].int = -2
        self.assertEqual(
            (mem[0x2000].int.concrete, mem[0x2000].uint16_t.array(2).concrete), (-2, [0xFFFE, 0xFFFF])
        )
        mem[0x2000].long = self.guest["text"]
        memory.store(self.guest["text"], "hello")
        self.assertEqual(mem[0x2000].deref.string.concrete, b"hello")

    def test_parts_of_registers(self):
        regs = self.state.regs
        regs.rax, regs.eax, regs.ah, regs.xmm1 = -1, 5, 1, 1 << 100
        self.assertEqual((regs.rax.concrete_value, regs.xmm1.concrete_value), (0xFFFFFFFF00000105, 1 << 100))

    def test_what_nobody_has_written_is_symbolic(self):
        regs, memory = self.state.regs, self.state.memory
        for value in (
            regs.rbx,
            memory.load(regs.sp - 0x20000, 4),
            memory.load(0x5000, 1),
            memory.load(regs.rdi, 2),
        ):
            self.assertEqual(len(self.state.solver.eval_upto(value, 3)), 3)
        self.assertEqual(memory.load(self.guest["counter"], 4).concrete_value, 0)
        fills = {angr.options.ZERO_FILL_UNCONSTRAINED_MEMORY, angr.options.ZERO_FILL_UNCONSTRAINED_REGISTERS}
        zeroed = self.guest.factory.blank_state(add_options=fills)
        self.assertEqual(
            (zeroed.regs.rbx.concrete_value, zeroed.memory.load(0x5000, 8).concrete_value), (0, 0)
        )

    def test_strict_pages_and_crashes(self):
        manager = self.guest.calling("sum", 0x5000, 1, add_options={angr.options.STRICT_PAGE_ACCESS}).run()
        self.assertEqual([record.error.addr for record in manager.errored], [0x5000])
        divisor = claripy.BVS("divisor", 32)
        manager = self.guest.calling("divide", 7, divisor).run()
        self.assertEqual([record.state.solver.eval_one(divisor) for record in manager.errored], [0])

    def test_copies_are_independent(self):
        x = claripy.BVS("x", 8)
        self.state.globals["key"] = 1
        twin = self.state.copy()
        twin.globals["key"], twin.regs.rcx = 2, 3
        twin.add_constraints(x > 5, x < 3)
        self.assertEqual((self.state.globals["key"], self.state.regs.rcx.symbolic), (1, True))
        self.assertEqual((self.state.satisfiable(), twin.satisfiable()), (True, False))
        self.assertRaises(angr.SimUnsatError, twin.solver.eval, x)

    def test_symbolic_results_of_a_callable(self):
        index = claripy.BVS("index", 32)
        square = self.guest.factory.callable(self.guest["square"], "int square(unsigned)")
        result = square(index)
        for value in range(10):
            found = square.result_state.solver.eval_upto(result, 2, extra_constraints=[index == value])
            self.assertEqual(found, [value * value if value < 8 else 0xFFFFFFFF])

    def test_floats_and_types(self):
        types = angr.sim_type
        parameters = [types.SimTypeDouble(), types.SimTypeInt(), types.SimTypeFloat()]
        for guest in (self.guest, Guest("-O1", "aarch64")):
            prototype = types.SimTypeFunction(parameters, types.SimTypeFloat())
            scale = guest.factory.callable(guest["scale"], prototype)
            self.assertEqual(scale(1.5, -3, 0.25).concrete_value, -4.25)

            class Halve(angr.SimProcedure):
                def run(self, a, b, c):
                    return c / 2.0

            guest.project.hook_symbol("scale", Halve(prototype=prototype))
            self.assertEqual(scale(1.5, -3, 0.25).concrete_value, 0.125)

    def test_paths_that_print_different_text_merge(self):
        number = claripy.BVS("number", 32)
        check = self.guest.factory.callable(self.guest["check_password"], "void check_password(unsigned)")
        self.assertIsNone(check(number))
        for value, text in ((7, b"Access denied\n"), (70, b"Access granted\n"), (700, b"Access denied\n")):
            self.assertEqual(check.result_state.posix.dumps(1, extra_constraints=[number == value]), text)

    def test_environment_heap_and_endless_stdin(self):
        key = claripy.BVS("key", 8 * 3)
        found = self.guest.manager("e", env={"KEY": key}).explore(find=self.guest["win"]).one_found
        self.assertEqual(found.solver.eval(key, cast_to=bytes), b"417")
        self.assertGreaterEqual(abs(found.heap.allocate(100) - found.heap.allocate(100)), 100)
        stream = angr.SimFileStream("stdin", content=b"SOS", has_end=False)
        found = self.guest.manager("b", stdin=stream).explore(find=self.guest["win"]).one_found
        self.assertEqual(found.posix.dumps(0)[:8], b"SOSNEAKY")

    def test_history_of_compiled_code(self):
        rounds = 100_000
        manager = self.guest.calling("churn", rounds).explore(
            find=self.guest.project.loader.extern_object.min_addr
        )
        self.assertEqual(manager.one_found.regs.eax.concrete_value, churn(rounds))
        short = self.guest.calling("churn", 1).run().one_deadended.history.bbl_addrs
        self.assertEqual(manager.one_found.history.bbl_addrs, short[:-2] + short[-2:-1] * rounds + short[-1:])

    def test_callstack(self):
        found = self.guest.manager("w").explore(find=self.guest["win"]).one_found
        self.assertEqual(found.posix.dumps(0), churn(3_000_000).to_bytes(4, "little"))
        self.assertEqual(sum(guard.symbolic for guard in found.history.jump_guards), 1)
        frames = [frame.func_addr for frame in found.callstack]
        self.assertEqual(frames[:3], [self.guest[name] for name in ("win", "wait_then_read", "main")])


if __name__ == "__main__":
    unittest.main()
