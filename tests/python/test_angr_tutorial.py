"""The examples that angr's introduction to symbolic execution gives, checked on the real program."""

import unittest

import clew as angr
from clew import claripy
from scripting import Guest


class Tutorial(unittest.TestCase):
    def setUp(self):
        self.guest = Guest(auto_load_libs=False)

    def test_blank_state_with_a_symbolic_register(self):
        number = claripy.BVS("input_arg", 32)
        state = self.guest.factory.blank_state(addr=self.guest["check_password"])
        state.regs.edi = number
        manager = self.guest.factory.simulation_manager(state)
        manager.explore(find=self.guest["win"])
        self.assertEqual(sorted(manager.found[0].solver.eval_upto(number, 100)), list(range(51, 100)))

    def test_merging_now_and_then(self):
        letters = claripy.BVS("letters", 8 * 6)
        manager = self.guest.calling("count_capitals", angr.PointerWrapper(letters, buffer=True), 6)
        for _ in range(100):
            manager.step()
            manager.merge()
        self.assertLess(len(manager.deadended), 2**6)
        for text, count in ((b"ABCDEF", 6), (b"AxCxxF", 3), (b"xxxxxx", 0)):
            results = [
                state.solver.eval_upto(state.regs.eax, 2, extra_constraints=[letters == text])
                for state in manager.deadended
                if state.solver.solution(letters, text)
            ]
            self.assertEqual(results, [[count]])

    def test_techniques(self):
        techniques = angr.exploration_techniques
        makers = [techniques.DFS, techniques.LoopSeer, lambda: techniques.LengthLimiter(max_length=100)]
        makers.append(techniques.Veritesting)
        for chosen in [*([maker] for maker in makers), makers]:
            manager = self.guest.manager("b")
            for maker in chosen:
                manager.use_technique(maker())
            manager.explore(find=self.guest["win"])
            self.assertTrue(self.guest.grants("b", stdin=manager.one_found.posix.dumps(0)))

    def test_find_and_avoid(self):
        manager = self.guest.manager("n")
        manager.explore(find=self.guest["win"], avoid=[self.guest["lose"], self.guest["count"]], num_find=9)
        self.assertTrue(manager.avoid and not manager.deadended)
        self.assertTrue(self.guest.grants("n", stdin=manager.one_found.posix.dumps(0)))
        self.assertFalse(any(self.guest.grants("n", stdin=state.posix.dumps(0)) for state in manager.avoid))

    def test_symbolic_stdin(self):
        data = claripy.BVS("input", 8 * 100)
        state = self.guest.start("l", stdin=data)
        for index in range(100):
            state.solver.add(data.get_byte(index) >= 0x20)
            state.solver.add(data.get_byte(index) <= 0x7E)
        text = self.guest.factory.simgr(state).explore(find=self.guest["win"]).one_found.posix.dumps(0)
        self.assertTrue(
            len(text) == 100 and text.decode().isprintable() and self.guest.grants("l", stdin=text)
        )

    def test_symbolic_arguments(self):
        a, b = claripy.BVS("arg1", 64), claripy.BVS("arg2", 64)
        ends = self.guest.calling("mix", a, b).run().deadended
        for x, y in ((9, 2), (2, 9), (-1, -5)):
            given = [a == x, b == y]
            results = [
                end.solver.eval(end.regs.rax, extra_constraints=given)
                for end in ends
                if end.satisfiable(given)
            ]
            self.assertEqual(results, [(x * 3 - y if x > y else y ^ 0x55) % 2**64])

    def test_symbolic_memory(self):
        buffer = claripy.BVS("buffer", 8 * 256)
        state = self.guest.factory.call_state(self.guest["length_of"], 0x1000)
        state.memory.store(0x1000, buffer)
        end = self.guest.factory.simgr(state).run().one_deadended
        end.solver.add(end.regs.eax == 200)
        self.assertEqual(end.solver.eval(buffer, cast_to=bytes).index(0), 200)

    def test_symbolic_file(self):
        content = claripy.BVS("file_content", 8 * 1024)
        file = angr.storage.SimFile("input.txt", content=content, size=1024)
        found = (
            self.guest.manager("f", fs={"/path/to/input.txt": file}).explore(find=self.guest["win"]).one_found
        )
        self.assertEqual(found.solver.eval(content, cast_to=bytes)[:4], b"KEY!")
        self.assertEqual(found.fs.get("/path/to/input.txt").concretize()[:4], b"KEY!")

    def test_password_by_output(self):
        password = claripy.BVS("password", 8 * 32)
        state = self.guest.start("l", stdin=password)
        for index in range(31):
            state.solver.add(password.get_byte(index) >= 0x20, password.get_byte(index) <= 0x7E)
        state.solver.add(password.get_byte(31) == 0)
        manager = self.guest.factory.simulation_manager(state)
        manager.explore(
            find=lambda state: b"Access granted" in state.posix.dumps(1),
            avoid=lambda state: b"Access denied" in state.posix.dumps(1),
        )
        found = manager.found[0]
        text = found.solver.eval(password, cast_to=bytes)
        self.assertTrue(self.guest.grants("l", stdin=text.split(b"\0")[0]))
        self.assertEqual((found.posix.dumps(0), found.posix.dumps(1)), (text, b"Access granted\n"))
        self.assertEqual(found.solver.eval(found.regs.rax), len(b"Access granted\n"))

    def test_backdoor_at_the_first_fork(self):
        state = self.guest.start("b", stdin=angr.SimFile)
        while len((successors := state.step()).successors) != 2:
            state = successors.successors[0]
        first, second = successors.successors
        data = first.posix.stdin.load(0, first.posix.stdin.size)
        self.assertEqual(first.solver.eval(data, cast_to=bytes), b"SOSNEAKY")
        self.assertFalse(self.guest.grants("b", stdin=second.solver.eval(data, cast_to=bytes)))

    def test_constraints(self):
        x, state = claripy.BVS("x", 32), self.guest.factory.blank_state()
        state.regs.eax = x
        state.solver.add(x > 10)
        state.solver.add(x < 100)
        state.solver.add(x % 2 == 0)
        self.assertTrue(state.satisfiable())
        allowed = set(range(12, 99, 2))
        self.assertIn(state.solver.eval(x), allowed)
        self.assertEqual((state.solver.min(x), state.solver.max(x)), (12, 98))
        self.assertEqual(len(allowed.intersection(state.solver.eval_upto(x, 5))), 5)


if __name__ == "__main__":
    unittest.main()
