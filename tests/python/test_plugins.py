"""Plugins and contracts that are written in Python."""

import collections
import sys
import unittest

import clew
from harness import SCRATCH, build
from manual import ROOT, output_of

GUEST = build("selected.c", "-O1 -g")


class Plugins(unittest.TestCase):
    def test_the_example(self):
        example = ROOT / "examples/double_fetch.py"
        self.assertLess(len(example.read_text().splitlines()), 50)
        output = output_of(sys.executable, example, "shared", "4", "fetching", GUEST, "fetching")
        self.assertRegex(output, rb"^read again at fetching\+.*, with the input 4c(0[0-3]\w*)?\n$")

    def test_data_forks_with_the_path(self):
        class Calls(clew.Plugin):
            forks = 0
            ends = collections.Counter()

            def on_call(self, path, target):
                path.data.setdefault("calls", []).append(path.function(target.value))

            def on_fork(self, path, other):
                self.forks += 1

            def on_end(self, path, kind, code):
                self.ends[(path.input("stdin")[:3].count(b"c"), *path.data.get("calls", []))] += 1

            def on_report(self):
                return "done"

        plugin = Calls()
        result = clew.explore(GUEST, ["calling"], stdin=16, unit="calling", plugin=plugin)
        self.assertEqual(set(plugin.ends), {(count, *["sensor"] * count) for count in range(4)})
        self.assertGreaterEqual(plugin.forks, 7)
        self.assertEqual(result.plugins, [("Calls", "done")])

    def test_instructions_and_blocks_agree_with_the_path(self):
        class Steps(clew.Plugin):
            sees_all_code = True
            counts, calls = [], set()

            def places(self):
                return {"calling": lambda path: path.data.update(start=path.instructions, steps=0)}

            def on_instruction(self, path):
                if path.data:
                    path.data["steps"] += 1

            def on_system_call(self, path, name, arguments):
                self.calls.add(name)
                if name == "exit_group":
                    self.counts.append((path.data["steps"], path.instructions - path.data["start"]))

        clew.solve(GUEST, ["calling"], stdin=2, find_exit=7, no_summaries=True, plugin=Steps())
        self.assertGreaterEqual(len(Steps.counts), 4)
        self.assertEqual([seen for seen, _ in Steps.counts], [run for _, run in Steps.counts])
        self.assertIn("read", Steps.calls)

    def test_merges(self):
        class Merges(clew.Plugin):
            merges = 0

            def on_merge(self, path, other):
                self.merges += 1

        plugin = Merges()
        result = clew.solve(GUEST, ["audit"], stdin=16, find_exit=7, jobs=1, plugin=plugin)
        self.assertEqual(result.status, "unreachable")
        self.assertGreater(plugin.merges, 0)

    def test_injections_make_candidates(self):
        class Faults(clew.Plugin):
            def places(self):
                return {
                    "sensor": lambda path: path.skip(0, 100),
                    "touching": lambda path: path.make_symbolic(path.address_of("secret"), 1, "secret"),
                }

        result = clew.solve(GUEST, ["sensing"], find="win", plugin=Faults())
        self.assertEqual((result.status, result.injected[0].description), ("candidate", "sensor returns 77"))
        result = clew.solve(GUEST, ["touching"], find_exit=67, stdin=1, plugin=Faults())
        self.assertEqual((result.inputs.stdin, result.injected[0].description), (b"b", 'secret is "A"'))

    def test_a_replay_has_events_and_injections(self):
        class Sensor(clew.Plugin):
            ends = []

            def places(self):
                return {"sensor": lambda path: path.skip(0, 100)}

            def on_end(self, path, kind, code):
                self.ends.append(kind)

        found = clew.solve(GUEST, ["sensing"], find_exit=42, plugin=Sensor(), output=SCRATCH / "sensed")
        Sensor.ends.clear()
        again = clew.replay(found, plugin=Sensor())
        self.assertEqual((again.status, again.injected, Sensor.ends), ("candidate", found.injected, ["goal"]))
        alone = clew.replay(found)
        self.assertEqual(alone.status, "missed")
        self.assertIn("--plugin", alone.assumptions[0])

        Sensor.ends.clear()
        (SCRATCH / "seed").write_bytes(b"#")
        clew.explore(GUEST, ["hidden"], stdin=1, seeds=SCRATCH / "seed", only_seeds=True, plugin=Sensor())
        self.assertEqual(Sensor.ends, ["exited"])

    def test_an_ended_path_proves_nothing(self):
        class Ender(clew.Plugin):
            def on_block(self, path, size):
                path.end("enough")

        result = clew.solve(GUEST, ["hidden"], find="win", stdin=1, unit="hidden", plugin=Ender())
        self.assertEqual(result.status, "unknown")
        self.assertIn("Ender ended a path: enough", result.reasons[0])

    def test_an_error_keeps_the_results(self):
        class Failing(clew.Plugin):
            paths = []

            def on_end(self, path, kind, code):
                self.paths.append(path)
                return 1 / (3 - len(self.paths))

        with self.assertRaisesRegex(clew.Error, "Failing failed in end: ZeroDivisionError") as caught:
            clew.explore(GUEST, ["audit"], stdin=16, jobs=1, plugin=Failing())
        self.assertIsInstance(caught.exception.__cause__, ZeroDivisionError)
        self.assertTrue(caught.exception.result.tests)
        self.assertRaisesRegex(clew.Error, "only during its event", lambda: Failing.paths[0].pc)

    def test_contracts(self):
        contract = clew.Contract("sensor", returns=range(101))
        words = {"consistency": "lc", "unit": "sensing", "contract": contract}
        self.assertEqual(clew.solve(GUEST, ["sensing"], find="win", **words).status, "candidate")
        self.assertEqual(clew.solve(GUEST, ["sensing"], find_exit=2, **words).status, "unreachable")


if __name__ == "__main__":
    unittest.main()
