"""Searches, hooks, breakpoints, and what happens when a script goes wrong."""

import argparse
import random
import signal
import subprocess
import sys
import threading
import unittest

import clew as angr
from clew import claripy
from clew._predicates import reads_only_output
from scripting import GUESTS, Guest, churn


class Searches(unittest.TestCase):
    def setUp(self):
        self.guest = Guest()

    def test_inputs_work_on_the_real_program(self):
        for word in "lns":
            for stdin in (None, claripy.BVS("input", 8 * 30)):
                found = self.guest.manager(word, stdin=stdin).explore(find=self.guest["win"]).one_found
                self.assertTrue(self.guest.grants(word, stdin=found.posix.dumps(0)), (word, stdin))

    def test_a_large_search_loses_no_path(self):
        manager = self.guest.manager("d").run()
        self.assertEqual(len(manager.deadended), 2**13)
        winners = [state for state in manager.deadended if state.posix.dumps(1)]
        self.assertEqual([state.posix.dumps(0) for state in winners], [b"ABCDEFGHIJKLM"])
        guards = [guard for guard in winners[0].history.jump_guards if guard.symbolic]
        self.assertEqual(len(guards), 13)
        self.assertTrue(all(winners[0].solver.eval_upto(guard, 2) == [True] for guard in guards))

    def test_veritesting(self):
        manager = self.guest.factory.simgr(self.guest.start("c"), veritesting=True)
        self.assertTrue(
            self.guest.grants("c", stdin=manager.explore(find=self.guest["win"]).one_found.posix.dumps(0))
        )

    def test_stashes_hold_only_possible_paths(self):
        text = claripy.BVS("text", 8 * 4)
        manager = self.guest.calling("gauntlet", angr.PointerWrapper(text, buffer=True))
        manager.explore(find=self.guest["win"], avoid=self.guest["lose"], num_find=9)
        self.assertEqual((len(manager.found), len(manager.avoid)), (1, 3))
        a, b, c, d = manager.one_found.solver.eval(text, cast_to=bytes)
        self.assertEqual((a * b + c * d, a * c - b * d, a * d + b * c), (22711, -2853, 22689))

    def test_unconstrained_state(self):
        state = self.guest.manager("o").run().one_unconstrained
        state.add_constraints(state.regs.rip == self.guest["win"])
        manager = self.guest.factory.simgr(state).explore(
            find=lambda state: b"granted" in state.posix.dumps(1)
        )
        self.assertEqual(manager.one_found.posix.dumps(0)[24:32], self.guest["win"].to_bytes(8, "little"))

    def test_loop_seer_and_length_limiter(self):
        rounds = claripy.BVS("rounds", 32)
        manager = self.guest.calling("churn", rounds)
        manager.use_technique(angr.exploration_techniques.LoopSeer(bound=3))
        results = {
            end.solver.eval_one(rounds): end.solver.eval(end.regs.eax) for end in manager.run().deadended
        }
        self.assertEqual((results, len(manager.spinning)), ({count: churn(count) for count in range(4)}, 1))
        manager = self.guest.manager("x")
        manager.use_technique(angr.exploration_techniques.LengthLimiter(50))
        self.assertEqual([state.history.depth for state in manager.run().cut], [51])

    def test_own_technique(self):
        guest = self.guest

        class Winners(angr.ExplorationTechnique):
            def filter(self, simgr, state, **kwargs):
                return "winners" if state.addr == guest["win"] else simgr.filter(state, **kwargs)

            def complete(self, simgr):
                return "winners" in simgr.stashes

        manager = guest.manager("b")
        manager.use_technique(Winners())
        self.assertEqual(manager.run().one_winners.posix.dumps(0), b"SOSNEAKY")

    def test_a_predicate_sees_every_block(self):
        seen = []
        end = (
            self.guest.calling("churn", 1000)
            .explore(find=lambda state: seen.append(state.addr))
            .one_deadended
        )
        self.assertEqual(seen[:-1], end.history.bbl_addrs)

    def test_only_predicates_on_output_alone_are_spared_calls(self):
        options, words, seen, descriptor = argparse.Namespace(text="yes"), [b"a", b"b"], [], 0

        def says(state, text):
            return text in state.posix.dumps(sys.stdout.fileno())

        for predicate in (
            lambda s: options.text.encode() in s.posix.dumps(1),
            lambda s: any(word in s.posix.dumps(2) for word in words),
            lambda s: says(s, b"no"),
        ):
            self.assertTrue(reads_only_output(predicate))
        for predicate in (
            lambda s: b"a" in s.posix.dumps(descriptor),
            lambda s: b"a" in s.posix.dumps(3),
            lambda s: s.addr and says(s, b"a"),
            lambda s: seen.append(s.posix.dumps(1)),
            lambda s: print(s.posix.dumps(1)),
            lambda s: random.random() < 1 and says(s, b"a"),
        ):
            self.assertFalse(reads_only_output(predicate))


class Hooks(unittest.TestCase):
    def setUp(self):
        self.guest = Guest()
        self.project = self.guest.project

    def test_a_hook_runs_once_a_visit_in_hot_code(self):
        @self.project.hook(self.guest["count"])
        def visit(state):
            state.globals["visits"] = state.globals.get("visits", 0) + 1
            if state.globals["visits"] == 3000:
                state.regs.rip = self.guest["win"]

        found = self.guest.manager("x").explore(find=self.guest["win"]).one_found
        self.assertEqual(found.mem[self.guest["counter"]].int.concrete, 2999)

    def test_procedures(self):
        guest = self.guest

        class Twice(angr.SimProcedure):
            local_vars = ("length",)

            def run(self, string):
                self.length = self.inline_call(angr.SIM_PROCEDURES["libc"]["strlen"], string).ret_expr
                self.call(guest["mix"], [self.length, 1], "mixed")

            def mixed(self, string):
                return self.call_ret_expr * 100 + self.length

        self.project.hook_symbol("length_of", Twice())
        length_of = guest.factory.callable(guest["length_of"])
        self.assertEqual(length_of(b"four").concrete_value, (4 * 3 - 1) * 100 + 4)
        self.project.unhook(guest["length_of"])
        self.assertEqual(length_of(b"four").concrete_value, 4)

    def test_stubs_and_imports(self):
        self.project.hook_symbol("strcmp", angr.SIM_PROCEDURES["stubs"]["ReturnUnconstrained"]())
        outputs = {state.posix.dumps(1) for state in self.guest.manager("a", "wrong").run().deadended}
        self.assertEqual(outputs, {b"Access granted\n", b"Access denied\n"})

    def test_breakpoints(self):
        counter, log = self.guest["counter"], []
        state = self.guest.factory.call_state(self.guest["count"], 5)

        def replace(state):
            state.inspect.mem_read_expr = claripy.BVV(40, 32)

        state.inspect.b("mem_read", when=angr.BP_AFTER, mem_read_address=counter, action=replace)
        state.inspect.b(
            "mem_write", mem_write_address=counter, action=lambda s: log.append(s.inspect.mem_write_expr)
        )
        state.inspect.b("instruction", action=lambda s: log.append(s.inspect.instruction))
        end = self.guest.factory.simgr(state).run().one_deadended
        self.assertEqual([each.concrete_value for each in log if not isinstance(each, int)], [45])
        block = self.guest.factory.block(self.guest["count"])
        self.assertEqual([each for each in log if isinstance(each, int)], block.instruction_addrs)
        self.assertEqual((end.mem[counter].int.concrete, end.history.bbl_addrs), (45, [block.addr]))

        state, calls = self.guest.factory.call_state(self.guest["judge"], 1), []
        state.inspect.b("call", action=lambda s: calls.append(s.inspect.function_address.concrete_value))
        self.guest.factory.simgr(state).run()
        self.assertEqual(calls, [self.guest["win"], self.project.loader.main_object.plt["puts"]])


class Misuse(unittest.TestCase):
    def setUp(self):
        self.guest = Guest()

    def test_an_exception_arrives_with_its_traceback_and_the_search_can_go_on(self):
        def fragile(state):
            if state.addr == self.guest["backdoor"]:
                raise KeyError("mine")

        manager = self.guest.manager("b")
        try:
            manager.explore(find=fragile)
            self.fail("nothing was raised")
        except KeyError as error:
            trace = error.__traceback__
            while trace.tb_next:
                trace = trace.tb_next
            self.assertEqual(trace.tb_frame.f_code.co_name, "fragile")
        self.assertEqual(manager.explore(find=self.guest["win"]).one_found.posix.dumps(0), b"SOSNEAKY")

    def test_ctrl_c_leaves_a_manager_that_goes_on(self):
        for word, options in (
            ("x", {}),
            ("c", {}),
            ("x", {"find": lambda state: False}),
            ("x", {"find": lambda state: not state.addr}),
        ):
            manager = self.guest.manager(word)
            timer = threading.Timer(0.2, signal.raise_signal, [signal.SIGINT])
            timer.start()
            self.assertRaises(KeyboardInterrupt, manager.explore, **options)
            self.assertTrue(manager.step().active)

    def test_what_is_lacking_says_so(self):
        state = self.guest.start()
        for attempt in (
            lambda: angr.Project(self.guest.program, force_load_libs=["libz.so"]),
            lambda: self.guest.start(add_options={angr.options.SHORT_READS}),
            lambda: state.inspect.b("reg_write", action=print),
            lambda: state.history.actions,
            lambda: self.guest.project.analyses.Decompiler,
            lambda: angr.exploration_techniques.Tracer,
        ):
            self.assertRaisesRegex((NotImplementedError, AttributeError), "Clew does not provide", attempt)
        self.assertRaisesRegex(angr.Error, "not an ELF", angr.Project, GUESTS / "scripted.c")

    def test_random_calls_do_not_crash(self):
        done = subprocess.run(
            [sys.executable, __file__, "--calls", "1", "4000"], capture_output=True, timeout=300
        )
        self.assertEqual((done.returncode, done.stdout), (0, b"survived\n"), done.stderr[-2000:])


def call_at_random(seed, count):
    """Calls public methods with whatever earlier calls have given, and other values that make no sense."""
    chance, guest, other = random.Random(seed), Guest(), Guest(arch="i686")
    endless = {
        "run",
        "explore",
        "perform_call",
        "reraise",
        "pp",
        "eval_atleast",
        "eval_atmost",
        "eval_exact",
        "eval_upto",
    }
    values = [
        None,
        -1,
        0,
        1,
        8,
        4095,
        2**24,
        2**64 - 1,
        2**70,
        b"",
        b"ab",
        "",
        "rax",
        "pc",
        "/",
        [],
        1.5,
        guest["win"],
        guest["counter"],
    ]
    values += [claripy.BVS("v", bits) for bits in (1, 8, 12, 64, 200)] + [
        claripy.BVV(b""),
        claripy.BoolS("b"),
        claripy.BoolV(False),
    ]
    values += [other.start(), angr.SimFile("f"), angr.SIM_PROCEDURES["libc"]["strlen"](), lambda *_: None]
    for turn in range(count):
        if turn % 50 == 0:
            guest = Guest()
            states = [
                guest.start("b"),
                guest.factory.blank_state(),
                guest.manager("o").run().one_unconstrained,
            ]
            states.append(guest.manager("b").run().one_deadended)
        state = chance.choice(states)
        owners = [
            guest.project,
            guest.factory,
            guest.project.loader,
            guest.project.loader.memory,
            guest.factory.simgr(state),
        ]
        owners += [
            state,
            state._path,
            state.memory,
            state.registers,
            state.solver,
            state.posix,
            state.posix.stdin,
            state.fs,
            state.heap,
            state.history,
        ]
        owner = chance.choice(owners)
        name = chance.choice([name for name in dir(owner) if name[0] != "_" and name not in endless])
        try:
            result = getattr(owner, name)(*chance.choices(values + states, k=chance.randrange(4)))
            if isinstance(result, angr.SimState) and result.project is guest.project:
                states.append(result)
            guest.factory.simgr(state).run(n=3)
        except Exception:
            pass
    print("survived")


if __name__ == "__main__":
    call_at_random(*map(int, sys.argv[2:])) if "--calls" in sys.argv else unittest.main()
