"""claripy's expressions and solver, against Python's own arithmetic and against the real claripy."""

import copy
import json
import math
import os
import pickle
import random
import signal
import subprocess
import sys
import unittest
import warnings

import expressions
from clew import claripy
from clew.claripy import BVS, BVV, FPS, FPV, FSORT_DOUBLE, FSORT_FLOAT, Solver

ANGR_PYTHON = os.environ.get("ANGR_PYTHON")


def solver_of(*constraints, **options):
    solver = Solver(**options)
    solver.add(constraints)
    return solver


def hard_solver(**options):
    """It has to factor the product of two primes of 62 bits."""
    a, b = BVS("a", 64), BVS("b", 64)
    product = 4611686018427387847 * 3602879701896396857
    return solver_of(a.zero_extend(64) * b.zero_extend(64) == product, a > 1, b > 1, **options)


class RandomExpressions(unittest.TestCase):
    def test_constants_fold(self):
        for seed in range(3000):
            expression, value, _ = expressions.build(claripy, seed, False)
            self.assertEqual(expression.concrete_value, value, seed)

    def test_symbols_are_replaced(self):
        for seed in range(600):
            self.assertEqual(
                expressions.substituted(claripy, seed), expressions.build(claripy, seed, True)[1], seed
            )

    def test_the_solver_finds_the_one_value(self):
        for seed in range(600):
            expression, value, _ = expressions.build(claripy, seed, True)
            self.assertEqual(expressions.solved(claripy, seed), [value], seed)
            self.assertTrue(repr(expression).startswith(f"<BV{len(expression)} "))

    @unittest.skipUnless(ANGR_PYTHON, "ANGR_PYTHON does not name a Python that has angr")
    def test_the_real_claripy_agrees(self):
        printed = subprocess.check_output([ANGR_PYTHON, "-I", expressions.__file__, "2000"])
        for seed, values in enumerate(json.loads(printed)):
            with self.subTest(seed):
                self.assertEqual(expressions.solved(claripy, seed), values)


class Solving(unittest.TestCase):
    def test_against_every_assignment(self):
        """The formulas read the same on numbers and on bit-vectors, once they are masked."""
        rng = random.Random(1)
        for width in (8, 32, 64, 72, 136) * 6:
            mask, (k, m, n) = (1 << width) - 1, (rng.getrandbits(width) for _ in range(3))

            def value(x, k=k, m=m, mask=mask):
                return (x * k + (x ^ m)) & mask

            def holds(x, n=n, mask=mask):
                return (x * n) & mask <= mask // 3

            byte = BVS("x", 8)
            x = byte.zero_extend(width - 8)
            solver, expected = solver_of(holds(x)), {value(x) for x in range(256) if holds(x)}
            self.assertCountEqual(solver.eval(value(x), 300), expected)
            for signed in (False, True):
                order = sorted(expected, key=lambda number, flip=signed << (width - 1): number ^ flip)
                self.assertEqual(solver.min(value(x), signed=signed), order[0])
                self.assertEqual(solver.max(value(x), signed=signed), order[-1])

    def test_branches_and_extra_constraints_leave_it_alone(self):
        x = BVS("x", 32)
        solver = solver_of(x < 3)
        other = solver.branch()
        other.add(x > 5)
        self.assertEqual((other.satisfiable(), other.eval(x, 1)), (False, []))
        self.assertRaises(claripy.UnsatError, other.min, x)
        self.assertEqual(solver.eval(x, 5, extra_constraints=[x > 1]), [2])
        self.assertEqual((solver.solution(x, 1), solver.solution(x, 3)), (True, False))
        self.assertCountEqual(solver.batch_eval([x, x == 1], 5), [(0, False), (1, True), (2, False)])
        choice = claripy.BoolS("choice")
        merged = solver.merge([solver_of(x == 9)], [choice, ~choice])[1]
        self.assertCountEqual(merged.eval(x, 9), [0, 1, 2, 9])
        self.assertEqual(merged.variables, {x.args[0], choice.args[0]})

    def test_floats(self):
        f = FPS("f", FSORT_DOUBLE)
        (root,) = solver_of(f * f + 0.5 == 6.75, f < 0.0).eval(f, 1)
        self.assertEqual(root * root + 0.5, 6.75)
        self.assertTrue(math.isnan(solver_of(f != f).eval(f, 1)[0]))
        self.assertEqual(solver_of(claripy.fpIsInf(f), f > 1).eval(f, 2), [math.inf])
        self.assertEqual(claripy.fpSqrt(FPV(2, FSORT_DOUBLE)).concrete_value, math.sqrt(2))
        for name, rounded in (("TowardsZero", -2), ("TowardsNegativeInf", -3), ("TowardsPositiveInf", -2)):
            mode = getattr(claripy.fp.RM, f"RM_{name}")
            self.assertEqual(claripy.fpToSBV(mode, FPV(-2.5, FSORT_FLOAT), 8).args, (256 + rounded, 8))
        self.assertEqual(FPV(1.5e19, FSORT_DOUBLE).val_to_bv(64, False).concrete_value, 15 * 10**18)

    def test_a_timeout_raises(self):
        self.assertRaises(claripy.ClaripySolverInterruptError, hard_solver(timeout=50).satisfiable)
        self.assertEqual(solver_of((x := BVS("x", 16)) * 3 == 21).eval(x, 2), [7])

    def test_ctrl_c_stops_it(self):
        solver = hard_solver()
        signal.signal(signal.SIGINT, signal.default_int_handler)
        sender = f"import os, time; time.sleep(0.3); os.kill({os.getpid()}, {int(signal.SIGINT)})"
        with subprocess.Popen([sys.executable, "-c", sender]), self.assertRaises(KeyboardInterrupt):
            solver.satisfiable()


class Interface(unittest.TestCase):
    def test_structure(self):
        text, x = BVS("text", 160, explicit_name=True), BVS("x", 32, explicit_name=True)
        self.assertEqual((text.op, text.args, text.depth), ("BVS", ("text", 160), 1))
        self.assertEqual(repr(text.get_bytes(3, 12)), "<BV96 text[135:40]>")
        self.assertTrue(claripy.Concat(*text.chop(8)).identical(BVS("text", 160, explicit_name=True)))
        self.assertTrue(text.reversed.reversed.identical(text))
        self.assertEqual(repr(claripy.If(x * x == 4, x, 0)), "<BV32 If((x * x) == 0x4, x, 0x0)>")
        self.assertEqual((x + text[31:0]).variables, {"x", "text"})
        self.assertCountEqual(map(repr, (x + text[31:0]).leaf_asts()), ["<BV32 x>", "<BV160 text>"])
        self.assertEqual(BVV(b"ab").args, (0x6162, 16))
        self.assertNotEqual(BVS("x", 8).variables, BVS("x", 8).variables)
        self.assertEqual({x + 1: "found"}[1 + x], "found")
        self.assertIs(copy.deepcopy([x])[0], x)
        self.assertIsInstance(x, claripy.ast.bv.BV)

    def test_a_deep_expression(self):
        total = x = BVS("x", 32)
        for step in range(100_000):
            total = total * 3 ^ step
        expected = 7
        for step in range(100_000):
            expected = (expected * 3 ^ step) % 2**32
        self.assertEqual(total.replace(x, BVV(7, 32)).concrete_value, expected)
        self.assertIn("...", repr(total))

    def test_mistakes_are_named(self):
        x, f = BVS("x", 32), FPS("f", FSORT_FLOAT)
        for message, mistake in {
            "32 and 8 bits": lambda: x + BVV(1, 8),
            "neither true nor false": lambda: bool(x == 1),
            "no bits from 32": lambda: x[32],
            "no byte 4": lambda: x.get_byte(4),
            "division by zero": lambda: x / 0,
            "a width must be": lambda: BVV(1, -1),
            "32 or 64 bits": lambda: x[7:0].raw_to_fp(),
            "not provide claripy.StringS": lambda: claripy.StringS,
            "not provide claripy.Base.annotate": lambda: x.annotate,
            "not provide claripy.Solver.unsat_core": lambda: Solver().unsat_core,
            "TiesAwayFromZero": lambda: claripy.fpAdd(claripy.fp.RM.RM_NearestTiesAwayFromZero, f, f),
            "only symbols": lambda: (x * x + 1).replace(x * x, x),
            "cannot pickle": lambda: pickle.dumps(x),
            "cannot create": claripy.BV,
            "mutable types": lambda: setattr(x, "__class__", claripy.FP),
        }.items():
            self.assertRaisesRegex(Exception, message, mistake)

    def test_no_arguments_crash_it(self):
        self.enterContext(warnings.catch_warnings(action="ignore"))
        x, f = BVS("x", 32), FPS("f", FSORT_DOUBLE)
        things = [
            x,
            x == 1,
            f,
            FPV(1, FSORT_FLOAT),
            BVV(b""),
            BVS("wide", 72),
            BVS("bit", 1),
            Solver(),
            FSORT_FLOAT,
        ]
        things += [
            None,
            0,
            -1,
            8,
            2**31,
            2**70,
            True,
            1.5,
            b"",
            "é",
            [x],
            slice(None),
            claripy.fp.RM.default(),
        ]
        things += [kind.__new__(kind) for kind in (claripy.FSort, claripy.RM)]
        owners = [claripy, claripy.BV, claripy.Bool, claripy.FP, claripy.FSort, Solver, *things[:9]]
        rng, results = random.Random(2), 0
        for owner in owners:
            for name in sorted(set(dir(owner)) - {"__class__", "__init__", "__builtins__"}):
                for _ in range(150):
                    try:
                        repr(getattr(owner, name)(*rng.choices(things, k=rng.randrange(4))))
                        results += 1
                    except (TypeError, ValueError, AttributeError, OverflowError, NotImplementedError):
                        pass
                    except claripy.ClaripyError:
                        pass
        self.assertGreater(results, 1000)


if __name__ == "__main__":
    unittest.main()
