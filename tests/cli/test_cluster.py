"""Searches on Ray. All of it runs in namespaces of its own, whose network has only loopback."""

import contextlib
import json
import os
import shutil
import signal
import subprocess
import sys
import unittest
from pathlib import Path

if __name__ == "__main__" and os.getpid() != 1:
    ISOLATED = ["unshare", "--map-root-user", "--net", "--pid", "--mount-proc", "--kill-child"]
    if not shutil.which("unshare") or subprocess.run([*ISOLATED, "true"]).returncode != 0:
        print("skipped: namespaces cannot be made here, and Ray is not started without them")
        sys.exit(77)
    os.execvp("unshare", [*ISOLATED, sys.executable, "-B", *sys.argv])

from harness import CLEW, HERE, SCRATCH, build, clew, libraries, run_answer
from long_runs import LongCase, exploring, start, wait_for_tests

PYTHON = os.environ.setdefault("CLEW_PYTHON", str(Path(CLEW).parents[1] / "ray/bin/python"))
ADDRESS = "127.0.0.1:6390"


def setUpModule():
    assert os.getpid() == 1, "run this file as a program, so that it isolates itself"
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    (SCRATCH / "ray").mkdir()
    os.environ.update(RAY_AUTH_MODE="token", RAY_AUTH_TOKEN=os.urandom(32).hex())


def packets_without_route():
    names, counts = (line.split() for line in Path("/proc/net/snmp").read_text().splitlines()[:2])
    return int(counts[names.index("OutNoRoutes")])


def listening_addresses():
    """Their last four bytes, as the kernel prints them."""
    rows = [
        line.split()
        for name in ["tcp", "tcp6"]
        if (table := Path("/proc/net", name)).exists()
        for line in table.read_text().splitlines()[1:]
    ]
    return {row[1].split(":")[0][-8:] for row in rows if row[3] == "0A"}


@contextlib.contextmanager
def node(*words):
    """It has one CPU, and cannot see the test's files."""
    hidden = ["unshare", "--mount", "sh", "-c", 'mount -t tmpfs none "$0" && exec "$@"', SCRATCH / "programs"]
    command = [PYTHON, "-I", HERE.parents[1] / "python/clew/cluster.py", "start", "--block", "--num-cpus=1"]
    command += [f"--object-store-memory={100 << 20}", *words]
    with subprocess.Popen(
        [*hidden, *command],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
        env=os.environ | {"PYTHONUNBUFFERED": "1"},
    ) as process:
        assert any(b"--block" in line for line in process.stdout), "the node has not started"
        try:
            yield process
        finally:
            kill_node(process)


def kill_node(process):
    for folder in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if os.getsid(int(folder.name)) == process.pid:
                os.kill(int(folder.name), signal.SIGKILL)


class Cluster(LongCase):
    def test_a_private_ray_keeps_to_loopback(self):
        with start(*exploring(8, 20_000, "--all-paths", "--cluster", "local", "-j2", "-o", "local")) as run:
            wait_for_tests(run, "local", 20)
            addresses = listening_addresses()
            result = json.load(run.stdout)
        self.assert_whole(result, 8)
        self.assert_each_path_has_a_test("local", 8)
        self.assertLessEqual(addresses, {"0100007F", "01000000"})
        self.assertEqual(packets_without_route(), 0)

    def test_nodes_get_the_files_and_may_be_lost(self):
        (SCRATCH / "programs").mkdir()
        program = shutil.copy(build("long_run.c", "-O1 -g"), SCRATCH / "programs")
        foreign = shutil.copy(build("long_run.c", "-O1", "aarch64"), SCRATCH / "programs")
        root = SCRATCH / "programs/root"
        (root / "lib").mkdir(parents=True)
        for name in ["ld-linux-aarch64.so.1", "libc.so.6"]:
            shutil.copy(Path(libraries("aarch64")[1], "lib", name), root / "lib")
        with node("--head", "--port=6390", f"--temp-dir={SCRATCH / 'ray'}"):
            with node(f"--address={ADDRESS}") as second:
                words = exploring(
                    9, 30_000, "--all-paths", "--cluster", ADDRESS, "-o", "nodes", "--checkpoint", "saved"
                )
                with start(words[0], program, *words[2:]) as run:
                    wait_for_tests(run, "nodes", 300)
                    kill_node(second)
                    result = json.load(run.stdout)
            self.assert_whole(result, 9)
            self.assert_each_path_has_a_test("nodes", 9)
            self.assert_whole(json.loads(clew("explore", program, "--resume", "saved", "--json").stdout), 9)

            words = [
                "--stdin",
                "7",
                "--sysroot",
                root,
                "--cluster",
                ADDRESS,
                "--find-output",
                "pattern",
                "--",
                "7",
                "0",
            ]
            inputs = self.solve("found", foreign, *words)["inputs"]
            self.assertEqual(run_answer(program, inputs).stdout, b"pattern\n")
            self.check_a_batch(program)
        self.assertEqual(packets_without_route(), 0)

    def check_a_batch(self, program):
        """The seed is longer than the bound, so only its paths come to the bugs."""
        seed = SCRATCH / "programs/seed"
        seed.write_text("seventh")
        Path("targets").write_text(
            f"explore {program} --stdin 1 --seeds {seed} --no-merge -- 7 0\n"
            f"solve {build('shapes.c')} --avoid-output -ok --find-output good --answers 9 -- l three\n"
        )
        done = clew("batch", "targets", "--cluster", ADDRESS, "-j1", "--timeout", "600", "--json")
        seeded, several = (
            json.loads(Path(one["result"]).read_text()) for one in json.loads(done.stdout)["targets"]
        )
        self.assert_whole(seeded, 7)
        self.assertEqual((len(several["answers"]), several["exhaustive"]), (3, True))

    def test_what_is_missing_is_named(self):
        program = build("long_run.c", "-O1 -g")
        self.assert_refused("HOST:PORT", "explore", program, "--cluster", "somewhere")
        self.assert_refused("cannot join the Ray cluster", "explore", program, "--cluster", "127.0.0.1:1")
        bare = SCRATCH / "bare"
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", bare], check=True)
        done = clew(
            "explore", program, "--cluster", "local", env=os.environ | {"CLEW_PYTHON": f"{bare}/bin/python"}
        )
        self.assertIn(b"pip install 'clew[cluster]'", done.stderr)


if __name__ == "__main__":
    unittest.main()
