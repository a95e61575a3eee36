"""No path that angr finds is lost in silence, and the less common names mean what they do in angr."""

import copy
import pickle
import subprocess
import sys
import unittest

import clew as angr
from clew import claripy
from scripting import Guest


def winners(states):
    return [state for state in states if b"granted" in state.posix.dumps(1)]


class Paths(unittest.TestCase):
    def setUp(self):
        self.guest, self.number = Guest(), claripy.BVS("number", 32)

    def test_each_size_of_a_read_is_followed(self):
        for stdin in (None, claripy.BVS("input", 8 * 12)):
            (won,) = winners(self.guest.manager("k", stdin=stdin).run().deadended)
            self.assertTrue(self.guest.grants("k", stdin=won.posix.dumps(0)))

    def test_a_sleep_leaves_its_length_open(self):
        (won,) = winners(self.guest.calling("nap", self.number).run().deadended)
        self.assertEqual(won.solver.eval_one(self.number), 3)

    def test_explore_tries_the_other_numbers(self):
        for techniques in ([], [angr.exploration_techniques.DFS()]):
            manager = self.guest.calling("close_one", self.number)
            for technique in techniques:
                manager.use_technique(technique)
            found = manager.explore(find=self.guest["win"]).one_found
            self.assertEqual(found.solver.eval_one(self.number % 32), 21)

    def test_explore_does_not_go_back_behind_the_script(self):
        manager = self.guest.calling("close_one", self.number).explore(find=self.guest["judge"])
        manager.move("found", "active").one_active.add_constraints(self.number % 32 != 21)
        with self.assertLogs("angr"):
            self.assertEqual(manager.explore(find=self.guest["win"]).found, [])

    def test_run_tells_of_the_other_numbers_and_keeps_them(self):
        manager = self.guest.calling("close_one", self.number)
        with self.assertLogs("angr") as logged:
            manager.run()
        self.assertIn("take_unusual", logged.output[0])
        while states := manager.take_unusual():
            manager.populate("active", states).run()
        followed = sorted(state.solver.eval_one(self.number % 32) for state in manager.deadended)
        self.assertEqual(followed, list(range(32)))

    def test_a_missing_file_is_symbolic(self):
        for guest in (self.guest, Guest("-O0 -static"), Guest(arch="mips")):
            found = guest.manager("f").explore(find=guest["win"]).one_found
            self.assertEqual(found.fs.get("/path/to/input.txt").concretize()[:4], b"KEY!")
        manager = self.guest.manager("f", remove_options={angr.options.ALL_FILES_EXIST})
        self.assertEqual(manager.explore(find=self.guest["win"]).found, [])

    def test_a_file_without_an_end_goes_on(self):
        file = angr.SimFile("input", content=b"KE", has_end=False)
        self.assertTrue(winners(self.guest.manager("f", fs={"/path/to/input.txt": file}).run().deadended))

    def test_a_size_may_be_symbolic(self):
        for word, least in (("f", 4), ("b", 8)):
            file = angr.SimFile("input", size=self.number)
            where = {"fs": {"/path/to/input.txt": file}} if word == "f" else {"stdin": file}
            ended = self.guest.manager(word, **where).run().deadended
            self.assertEqual(min(state.solver.min(self.number) for state in winners(ended)), least)
            self.assertTrue(any(state.solver.solution(self.number, 2) for state in ended))

    def test_input_can_be_constrained_before_it_is_read(self):
        state = self.guest.start("b", stdin=angr.SimFile)
        for offset in range(8):
            state.add_constraints(state.posix.stdin.load(offset, 1) >= ord("A"))
        found = self.guest.factory.simgr(state).explore(find=self.guest["win"]).one_found
        self.assertEqual(found.posix.stdin.concretize()[:8], b"SOSNEAKY")

    def test_exit_while_a_thread_explores(self):
        script = """if True:
            import sys, threading, time, clew
            project = clew.Project(sys.argv[1])
            manager = project.factory.simgr(project.factory.entry_state(args=["scripted", "z"]))
            threading.Thread(target=manager.explore, kwargs={"find": eval(sys.argv[2])}, daemon=True).start()
            time.sleep(0.3)"""
        for goal in ("1", "lambda state: state.addr == 1"):
            command = [sys.executable, "-c", script, self.guest.program, goal]
            done = subprocess.run(command, capture_output=True, timeout=120)
            self.assertEqual((done.returncode, done.stderr), (0, b""))


class Names(unittest.TestCase):
    def setUp(self):
        self.guest, self.number = Guest(), claripy.BVS("number", 32)

    def test_written_flags_steer_a_branch(self):
        for arch, branch, word, zero, far in (
            ("amd64", "7402", "eflags", 1 << 6, 4),
            ("x86", "7402", "eflags", 1 << 6, 4),
            ("arm", "0000000a", "flags", 1 << 30, 8),
            ("aarch64", "40000054", "flags", 1 << 30, 8),
        ):
            state = angr.load_shellcode(
                bytes.fromhex(branch) * 4, arch, load_address=0x1000
            ).factory.blank_state()
            state.registers.store(word, zero)
            self.assertEqual(state.solver.eval_one(state.registers.load(word)), zero)
            self.assertEqual([each.addr for each in state.step(num_inst=1)], [0x1000 + far])
            state.regs.zf = 0
            self.assertEqual([each.addr for each in state.step(num_inst=1)], [0x1000 + len(branch) // 2])

    def test_callless_skips_calls(self):
        for guest in (self.guest, Guest(arch="i686"), Guest(arch="arm"), Guest(arch="mips")):
            manager = guest.calling("check_password", self.number, add_options={angr.options.CALLLESS}).run()
            self.assertEqual([state.posix.dumps(1) for state in manager.deadended], [b""] * 3)
            self.assertIn("Ijk_FakeRet", manager.one_deadended.history.jumpkinds)

    def test_a_breakpoint_after_a_write_is_at_its_instruction(self):
        state, seen = self.guest.factory.call_state(self.guest["count"], 5), []
        state.inspect.b(
            "mem_write",
            angr.BP_BOTH,
            mem_write_address=self.guest["counter"],
            action=lambda state: seen.append((state.addr, state.scratch.ins_addr)),
        )
        (end,) = self.guest.factory.simgr(state).run().deadended
        self.assertEqual(seen, [(seen[0][0],) * 2] * 2)
        self.assertEqual(end.mem[self.guest["counter"]].int.concrete, 5)
        instructions = self.guest.factory.block(self.guest["count"]).instruction_addrs
        self.assertEqual((end.history.ins_addrs, end.history.jump_source), (instructions, instructions[-1]))

    def test_a_breakpoint_on_a_system_call(self):
        getpid = bytes.fromhex("b827000000 0f05 90")
        state, seen = angr.load_shellcode(getpid, "amd64", load_address=0x1000).factory.blank_state(), []
        state.inspect.b(
            "syscall",
            angr.BP_BOTH,
            action=lambda state: seen.append(
                (state.inspect.syscall_name, state.solver.eval(state.regs.rax) == 39)
            ),
        )
        state.step()
        self.assertEqual(seen, [("getpid", True), ("getpid", False)])

    def test_options(self):
        with open(self.guest.program, "rb") as file:
            project = angr.Project(file, main_opts={"custom_base_addr": 0x800000}, force_load_libs=[])
        self.assertEqual(project.loader.main_object.mapped_base, 0x800000)
        state = project.factory.entry_state()
        state.options.STRICT_PAGE_ACCESS = True
        self.assertTrue(state.options.STRICT_PAGE_ACCESS)
        self.assertRaises(angr.SimSegfaultError, state.memory.load, 16, 1)

    def test_stashes(self):
        manager = self.guest.calling("square", self.number).run()
        self.assertEqual(manager.mp_deadended.posix.dumps(1).mp_items, [b"", b""])
        manager.stashes["mine"].append(manager.one_deadended)
        self.assertEqual(len(manager.mine), 1)
        merged = manager.merge(stash="deadended").deadended
        self.assertEqual([len(state.solver.eval_upto(state.regs.eax, 20)) for state in merged], [9])

    def test_memory(self):
        state, text, byte = self.guest.start(), self.guest["text"], claripy.BVS("byte", 8)
        state.memory.store(text, claripy.Concat(b"a", byte, b"cd"))
        found = state.memory.find(text, b"c", 4)[0]
        self.assertEqual(sorted(state.solver.eval_upto(found - text, 9)), [1, 2])
        state.memory.copy_contents(text + 8, text + 2, 2)
        self.assertEqual(bytes(state.memory.concrete_load(text + 8, 2)), b"cd")
        self.assertEqual(
            list(self.guest.project.loader.memory.find(bytes([9, 16, 25]))), [self.guest["squares"] + 3]
        )

    def test_standard_streams_are_packets(self):
        found = (
            self.guest.manager("b").explore(find=lambda state: b"granted" in state.posix.dumps(1)).one_found
        )
        self.assertEqual(b"".join(found.posix.stdin.concretize()), b"SOSNEAKY")
        self.assertEqual(b"".join(found.posix.stdout.concretize()), b"Access granted\n")

    def test_keys_copies_and_modules(self):
        from clew.procedures.libc.strlen import strlen

        self.assertIs(strlen, angr.SIM_PROCEDURES["libc"]["strlen"])
        self.assertIs(angr.procedures.stubs.Nop.Nop, angr.SIM_PROCEDURES["stubs"]["Nop"])
        state = angr.SimState(arch="AMD64")
        symbol = state.solver.BVS("mine", 8, key=("mine",))
        self.assertEqual(list(copy.deepcopy(state).solver.describe_variables(symbol + 1)), [("mine", 1)])
        self.assertRaisesRegex(TypeError, "Clew does not provide", pickle.dumps, state)
        self.assertRaisesRegex(NotImplementedError, "Clew does not provide", state.solver.BVS, "x", 8, min=1)


if __name__ == "__main__":
    unittest.main()
