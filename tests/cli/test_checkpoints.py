"""Searches that are killed, stopped or short of memory, against what the guest's source says of its paths."""

import json
import os
import random
import resource
import shlex
import shutil
import signal
import subprocess
import tempfile
import unittest
from pathlib import Path

from harness import CLEW, HERE, SANITIZED, SCRATCH, build, clew, run_answer
from long_runs import LongCase, exploring, start, wait_for_tests


def fresh():
    return Path(tempfile.mkdtemp(dir=SCRATCH), "new")


def result_of(*words):
    return json.loads(clew(*words).stdout)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


class Resuming(LongCase):
    def test_kills_lose_no_path_and_repeat_none(self):
        chance = random.Random(1)
        for strategy in ["fair", "bfs", "dfs"]:
            with self.subTest(strategy):
                saved, output = fresh(), fresh()
                for number, count in enumerate(sorted(chance.sample(range(1, 2**9), 3))):
                    how = ["--resume" if number else "--checkpoint", saved, "-j", chance.choice("123")]
                    with start(
                        *exploring(9, 3000, "--all-paths", "--strategy", strategy, "-o", output, *how)
                    ) as run:
                        wait_for_tests(run, output, count)
                        run.kill()
                result = result_of("explore", build("long_run.c", "-O1 -g"), "--resume", saved, "--json")
                self.assert_whole(result, 9)
                self.assert_each_path_has_a_test(output, 9)

    def test_routes_hold_where_a_run_forks_in_other_ways(self):
        for flags in ["-O1 -g", "-O2 -static"]:
            words = ["explore", build("long_run.c", flags), "--stdin", "12", "--no-merge", "--json"]
            whole = result_of(*words, "--", "7", "0", "irregular")
            saved = fresh()
            first = result_of(
                *words, "--checkpoint", saved, "--stop-at-bug", "-j1", "--", "7", "0", "irregular"
            )
            self.assertEqual((first["status"], len(first["bugs"])), ("incomplete", 1))
            result = result_of(
                *words, "--resume", saved, "--no-jit", "--no-link", "value-sets", "--no-link", "caches"
            )
            self.assertEqual(result["status"], "complete")
            self.assertGreater(result["stats"]["repeated_instructions"], 0)
            self.assertEqual(result["coverage"]["lines"], whole["coverage"]["lines"])
            self.assertEqual(*(sorted(bug["kind"] for bug in one["bugs"]) for one in (result, whole)))
            self.assertEqual(result["saved"], first["saved"])
            self.assertGreaterEqual(result["stats"]["paths"], whole["stats"]["paths"])

    def in_slices(self, *words):
        """Each run gets twice the time of the last, until one is enough."""
        saved, seconds = fresh(), 0.005
        options, arguments = (
            (words[: words.index("--")], words[words.index("--") :]) if "--" in words else (words, ())
        )
        while True:
            how = "--resume" if (saved / "head").exists() else "--checkpoint"
            result = result_of(*options, "--json", how, saved, "--timeout", str(seconds), *arguments)
            if "time limit" not in str([result.get("reasons"), result.get("message")]):
                return result, saved
            seconds *= 2

    def test_solve_goes_on(self):
        program = build("long_run.c", "-O1 -g")
        words = ["solve", program, "--stdin", "9", "--no-merge"]
        found, saved = self.in_slices(*words, "--find-output", "pattern", "--", "9", "20000")
        self.assertEqual(run_answer(program, found["inputs"]).stdout, b"pattern\n")
        self.assertEqual(self.solve("found", program, "--resume", saved)["inputs"], found["inputs"])
        missed, saved = self.in_slices(*words, "--find-output", "nothing", "--", "9", "20000")
        self.assertEqual((missed["status"], missed["stats"]["paths"]), ("unreachable", 2**9 + 1))
        self.solve("unreachable", program, "--resume", saved)

    def test_several_answers_go_on(self):
        words = ["solve", build("shapes.c"), "--find-output", "good"]
        result, saved = self.in_slices(*words, "--answers", "9", "--", "l", "three")
        for found in [result, self.solve("found", build("shapes.c"), "--resume", saved)]:
            texts = sorted(bytes.fromhex(inputs["stdin"])[:3] for inputs in found["answers"])
            self.assertEqual((texts, found["exhaustive"]), ([b"k1!", b"k2!", b"k3!"], True))
        hurried = result_of("solve", build("shapes.c"), "--resume", saved, "--timeout", "0.001", "--json")
        self.assertNotEqual(hurried["status"], "unreachable")
        self.assertEqual(self.in_slices(*words, "--unique", "--", "l", "only")[0]["unique"], "yes")
        later = ["--unique", "--stdin", "3", "--prefix", "a\\n", "--", "l", "later"]
        self.assertEqual(self.in_slices(*words, *later)[0]["unique"], "no")

    def test_what_is_known_of_secrets_goes_on(self):
        program = build("costly.c", "-O1 -g -fno-inline -Wl,-z,now")
        parameters = ["--param=@u8", "--param=@u8", "--secret=param2"]
        for words, verdict in [
            (["--call=by_public_mode", *parameters], "independent"),
            (["--call=by_mode", *parameters], "dependent"),
            (["--function=spin", "--stdin=1", "--secret=stdin", "--", "decided"], "unknown"),
        ]:
            with self.subTest(words[0]):
                result, saved = self.in_slices("profile", program, *words)
                self.assertEqual(result["secrecy"]["branches"], verdict)
                again = result_of("profile", program, "--resume", saved, "--json")
                self.assertEqual(again["secrecy"], result["secrecy"])

    def test_paths_from_seeds_and_with_a_selector_go_on(self):
        """The seeds are longer than the bound, so only their paths come to the bugs."""
        program, seeds = build("long_run.c", "-O1 -g"), fresh()
        seeds.mkdir()
        for name in "az":
            (seeds / name).write_text(7 * name)
        for selector in [[], ["--touch", "sink"], ["--kill-polling", "100"]]:
            with self.subTest(selector):
                words = ["explore", program, "--stdin", "1", "--seeds", seeds, "--no-merge", "--json"]
                saved, arguments = fresh(), [*selector, "--", "7", "1"]
                whole = result_of(*words, *arguments)
                result_of(*words, "--checkpoint", saved, "--stop-at-bug", "-j1", *arguments)
                for _ in range(2):
                    result = result_of("explore", program, "--resume", saved, "--json")
                    self.assertEqual((result["status"], len(result["bugs"])), (whole["status"], 2))
                    self.assertEqual(result["stats"]["paths"], whole["stats"]["paths"])

    def test_known_bugs_are_neither_lost_nor_stopped_at(self):
        program, saved = build("long_run.c", "-O1 -g"), fresh()
        result_of(*exploring(7, 0, "--checkpoint", saved, "--stop-at-bug", "-j1"))
        words = ["explore", program, "--resume", saved, "--json"]
        self.assertEqual(len(result_of(*words, "--stop-at-bug")["bugs"]), 2)
        whole = result_of(*words, "--stop-at-bug")
        self.assert_whole(whole, 7)
        self.assertIn(clew(*words, "--timeout", "0.001").returncode, (1, 2))
        self.assert_whole(json.loads(Path(whole["saved"], "summary.json").read_text()), 7)

    def test_values_may_look_like_options_or_the_program(self):
        shutil.copy(build("long_run.c", "-O1 -g"), "pattern")
        goals = [
            "--avoid-output",
            "-ok",
            "--find-output",
            "pattern",
            "--avoid-output=--",
            "--find-output",
            "--jobs",
        ]
        saved = fresh()
        clew(
            "solve", *goals, "pattern", "--stdin=7", "--checkpoint", saved, "--timeout=0.001", "--", "7", "0"
        )
        inputs = self.solve("found", "./pattern", "--resume", saved, "-j1", "--stdin", "7")["inputs"]
        self.assertEqual(run_answer(SCRATCH / "pattern", inputs).stdout, b"pattern\n")

    def test_one_run_keeps_its_input(self):
        program, saved = build("long_run.c", "-O1 -g"), fresh()
        first = clew("profile", program, "--json", "--checkpoint", saved, "--", "3", "99", input=b"abc")
        again = result_of("profile", program, "--json", "--resume", saved)
        self.assertEqual(again["worst"], json.loads(first.stdout)["worst"])

    def test_a_gap_outlasts_its_run(self):
        saved = fresh()
        words = ["--find-output", "lucky", "--checkpoint", saved, "--", "clock"]
        reasons = self.solve("unknown", build("unruly.c"), *words)["reasons"]
        self.assertEqual(self.solve("unknown", build("unruly.c"), "--resume", saved)["reasons"], reasons)

    def test_profile_goes_on(self):
        words = ["profile", build("long_run.c", "-O1 -g"), "--stdin", "5", "--function", "main"]
        whole = result_of(*words, "--json", "--", "5", "500000")
        result, _ = self.in_slices(*words, "--", "5", "500000")
        self.assertEqual(result["status"], "complete")
        for end in ["best", "worst"]:
            self.assertEqual(result[end]["instructions"], whole[end]["instructions"])

    def test_each_number_of_arguments_goes_on(self):
        words = ["explore", build("long_run.c", "-O1 -g"), "--stdin", "12", "--no-merge", "--json"]
        arguments, saved = ["--", "7", "0", "--sym-args", "0", "1", "1"], fresh()
        whole = result_of(*words, *arguments)
        result_of(*words, "--checkpoint", saved, "--stop-at-bug", "-j1", *arguments)
        result = result_of(*words, "--resume", saved)
        self.assertEqual((result["status"], len(result["bugs"])), ("complete", 3))
        self.assertGreaterEqual(result["stats"]["paths"], whole["stats"]["paths"])

    def test_format_1_still_opens(self):
        """The program reads 4 bytes, and has a path for each way in which they lie above 64 or not."""
        stored = json.loads((HERE / "checkpoint-1.json").read_text())
        folder = fresh()
        (folder / "saved").mkdir(parents=True)
        for name, data in stored.items():
            (folder / name).write_bytes(bytes.fromhex(data))
        result = json.loads(clew("explore", "program", "--resume", "saved", "--json", cwd=folder).stdout)
        self.assertEqual((result["stats"]["paths"], result["stats"]["waiting"]), (2**4 + 1, 0))
        self.assertGreater(result["stats"]["repeated_instructions"], 0)
        self.assertEqual([bug["kind"] for bug in result["bugs"]], ["illegal-instruction"])
        inputs = [bytes.fromhex(test["inputs"]["stdin"]) for test in result["tests"]]
        self.assertEqual(len({tuple(byte > 64 for byte in data) for data in inputs if len(data) == 4}), 2**4)


class Refusing(LongCase):
    def setUp(self):
        self.saved = fresh()
        self.program = build("long_run.c", "-O1 -g")
        self.first = result_of(*exploring(7, 0, "--checkpoint", self.saved, "--stop-at-bug", "-j1"))

    def assert_left_alone(self, cause, folder, *words, program=None):
        before = contents(folder)
        self.assert_refused(cause, "explore", program or self.program, "--resume", folder, *words)
        self.assertEqual(contents(folder), before)

    def test_damage(self):
        for name, data in contents(self.saved).items():
            middle = len(data) // 2
            for changed in [data[:middle], data[:middle] + bytes([data[middle] ^ 1]) + data[middle + 1 :]]:
                with self.subTest(name):
                    copy = shutil.copytree(self.saved, fresh())
                    (copy / name).write_bytes(changed)
                    self.assert_left_alone(f"{name} is damaged", copy)

    def test_a_torn_end_is_no_damage(self):
        for name in ["notes", "routes-0"]:
            with open(self.saved / name, "ab") as file:
                file.write(b"\x40" + bytes(30))
        self.assert_whole(result_of(*exploring(7, 0, "--resume", self.saved)), 7)

    def test_what_belongs_elsewhere(self):
        self.assert_left_alone("another program", self.saved, program=build("long_run.c", "-O0"))
        self.assert_left_alone("lacks --stdin 8", self.saved, "--stdin", "8")
        self.assert_left_alone("no other --output", self.saved, "--output", fresh())
        self.assert_refused("another search", "profile", self.program, "--resume", self.saved)
        self.assert_refused("holds no checkpoint", "explore", self.program, "--resume", SCRATCH)
        self.assert_refused("holds a checkpoint already", "explore", self.program, "--checkpoint", self.saved)
        self.assert_refused("is not empty", "explore", self.program, "--checkpoint", SCRATCH)
        head = self.saved / "head"
        head.write_text(head.read_text().replace("checkpoint 1", "checkpoint 2"))
        self.assert_left_alone("has format 2", self.saved)

    def test_files_that_have_changed(self):
        folder = fresh()
        folder.mkdir()
        library, sample, seed = folder / "libm.so.6", folder / "sample", folder / "seed"
        shutil.copy("/lib/x86_64-linux-gnu/libm.so.6", library)
        for path, *words in [
            (library, "--mount", folder, f"--env=LD_PRELOAD={library}", "--stdin=2"),
            (sample, "--stdin-file", sample, "--env=A=@sym:1"),
            (seed, "--seeds", seed, "--stdin=2"),
        ]:
            with self.subTest(path.name):
                path.touch()
                saved = fresh()
                clew("explore", self.program, *words, "--checkpoint", saved, "--", "2", "0")
                self.assertEqual(clew("explore", self.program, "--resume", saved).returncode, 0)
                path.write_bytes(path.read_bytes() + b"x")
                self.assert_left_alone(f"{path} is not as it was", saved)

    def test_only_its_own_results_are_written_again(self):
        folder, backup = Path(self.first["saved"]), shutil.copytree(self.saved, fresh())

        def assert_goes_on_elsewhere(saved):
            before = {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
            self.assert_left_alone("never overwritten", saved, "--output", folder)
            self.assert_whole(result_of(*exploring(7, 0, "--resume", saved)), 7)
            self.assertEqual(
                {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}, before
            )

        self.assertEqual(result_of(*exploring(7, 0, "--resume", self.saved))["saved"], str(folder))
        assert_goes_on_elsewhere(backup)
        shutil.rmtree(folder)
        result_of(*exploring(3, 0, "--checkpoint", fresh(), "--output", folder))
        assert_goes_on_elsewhere(self.saved)

    def test_a_checkpoint_alone_starts_no_solver(self):
        saved = fresh()
        self.assert_whole(result_of(*exploring(7, 0, "--checkpoint", saved, "--solver", "z3 -in")), 7)
        self.assert_left_alone("must be given again", saved)
        self.assert_whole(result_of(*exploring(7, 0, "--resume", saved, "--solver=z3 -in")), 7)

    def test_a_mistake_leaves_no_checkpoint(self):
        saved = fresh()
        self.assert_refused(
            "cannot have a checkpoint", "explore", self.program, "--unit", "main", "--checkpoint", saved
        )
        self.assertEqual(contents(saved), {})

    def test_two_runs_cannot_share_a_folder(self):
        saved, output = fresh(), fresh()
        with start(*exploring(30, 0, "--checkpoint", saved, "-o", output, "-j1", "--strategy", "dfs")) as run:
            wait_for_tests(run, output, 1)
            self.assert_refused("in use by another run", "explore", self.program, "--resume", saved)
            run.send_signal(signal.SIGSTOP)
            os.waitpid(run.pid, os.WUNTRACED)
            copy = shutil.copytree(saved, fresh())
            self.assert_refused("in use by another run", "explore", self.program, "--resume", copy)
            run.kill()

    def test_a_full_disk_leaves_the_last_checkpoint_good(self):
        def limit_files():
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

        size = (self.saved / "routes-0").stat().st_size + 8
        done = clew("explore", self.program, "--resume", self.saved, "--no-cache", preexec_fn=limit_files)
        self.assertEqual(done.returncode, 2)
        self.assertIn(b"cannot write", done.stderr)
        self.assert_whole(result_of(*exploring(7, 0, "--resume", self.saved)), 7)


@unittest.skipIf(SANITIZED, "the sanitizer holds on to freed memory")
class Spilling(LongCase):
    def within(self, mebibytes, *words):
        run = start(words[0], "--max-memory", f"{mebibytes}M", *words[1:])
        result = json.load(run.stdout)
        run.stdout.close()
        _, run.returncode, usage = os.wait4(run.pid, 0)
        self.assertLess(usage.ru_maxrss, 1.1 * mebibytes * 1024)
        return result

    def test_the_cap_holds_and_no_path_is_lost(self):
        for options in [["-j1"], ["-j2", "--checkpoint", fresh()]]:
            with self.subTest(options[0]):
                result = self.within(80, *exploring(16, 0, "--strategy", "bfs", "--no-merge", *options))
                self.assert_whole(result, 16)
                self.assertGreater(result["stats"]["repeated_instructions"], 0)

    def test_the_cap_holds_for_one_huge_path(self):
        for kind, mebibytes in [*(("terms", size) for size in (64, 80, 100, 128)), ("code", 48)]:
            words = ["solve", build("hoarder.c"), "--find-exit=1", "--stdin=16", "--json", "--", kind]
            self.assertIn("memory limit", self.within(mebibytes, *words)["reasons"][0])

    def test_paths_that_find_no_room_are_counted(self):
        words = exploring(16, 0, "--strategy", "bfs", "--max-memory", "80M", "--no-merge", "-j1")
        done = subprocess.run([CLEW, *words], capture_output=True, env=os.environ | {"TMPDIR": str(fresh())})
        self.assertRegex(str(json.loads(done.stdout)["reasons"]), "paths were dropped.*cannot make a file")


class Batches(LongCase):
    def test_each_target_has_its_result(self):
        program, listed, output = build("long_run.c", "-O1 -g"), SCRATCH / "targets", fresh()
        listed.write_text(
            f"\ufeff# nightly\r\nexplore {program} --stdin 7 --timeout 600 -- 7 0\r\n\r\n"
            f"clew solve '{program}' --stdin 7 --timeout 600 --find-output \"no such\" -- 7 0 # quick\n"
            f"explore {program} --stdin 30 --no-merge -- 30 0\nexplore missing\n"
        )
        done = clew("batch", listed, "--timeout", "0.2", "-j2", "--json", "-o", output)
        result = json.loads(done.stdout)
        self.assertEqual((done.returncode, result), (2, json.loads((output / "summary.json").read_text())))
        self.assertEqual(
            [(target["line"], target["status"]) for target in result["targets"]],
            [(2, "complete"), (4, "unreachable"), (5, "incomplete"), (6, "error")],
        )
        self.assert_whole(json.loads(Path(result["targets"][0]["result"]).read_text()), 7)

    def test_words_are_split_as_by_a_shell(self):
        line = r"""solve a\ b --find-output "say \"a\" \n\\" -- 'it'\''s' '\' \#"""
        (SCRATCH / "quoted").write_text(line)
        [target] = json.loads(clew("batch", "quoted", "--json").stdout)["targets"]
        self.assertEqual(shlex.split(target["command"]), shlex.split(line))

    def test_a_bad_line_is_named_before_anything_runs(self):
        for line, cause in [("run x", "a target is"), ("solve x --nothing", ""), ("solve 'x", "a quote")]:
            (SCRATCH / "bad").write_text(f"explore x\n{line}\n")
            self.assert_refused(f"bad:2: {cause}", "batch", "bad")


if __name__ == "__main__":
    unittest.main()
