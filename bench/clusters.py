"""Times a search on one and on two Ray nodes of a core each, and simulates large clusters from its costs.

It runs in namespaces of its own, whose network has only loopback. The times need an idle machine.
"""

import argparse
import contextlib
import heapq
import os
import random
import subprocess
import sys
import time
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from long_runs import Bench, cpu_seconds

ADDRESS = "127.0.0.1:6390"
PAUSE_A_WORKER = 0.01
DRIVER = Path(__file__).resolve().parents[1] / "python/clew/cluster.py"


@dataclass
class Costs:
    """In seconds."""

    path: float
    route: float  # to store one and get it back
    message: float  # of the coordinator and its driver, for an exchange
    latency: float = 0.002


def simulate(costs: Costs, workers: int, seconds: float) -> tuple[float, float]:
    """The efficiency, and the load of the coordinator, for a search that would take `seconds` with no loss.

    Workers follow the real protocol. Half of a worker's states stand for a random part of its work, and
    those of one bundle differ widely. The time in which the workers start is left out.
    """
    chance, most_routes, waiting_states = random.Random(0), 4096, 1000
    left, idle, asked = [0.0] * workers, deque[int](), set[int]()
    stored = [(workers * seconds, 1)]
    events = [(0.0, worker) for worker in range(workers)]
    free_at = busy = 0.0

    def serve(now: float) -> float:
        nonlocal free_at, busy
        free_at, busy = max(free_at, now) + costs.message, busy + costs.message
        return free_at + costs.latency

    def work(worker: int, start: float) -> None:
        spent = min(left[worker], max(0.2, PAUSE_A_WORKER * (workers - len(idle))))
        left[worker] -= spent
        heapq.heappush(events, (start + spent, worker))

    while events:
        now, worker = heapq.heappop(events)
        back = serve(now)
        routes = int(min(left[worker] / costs.path, waiting_states, most_routes)) // 2
        if left[worker] == 0:
            idle.append(worker)
        elif worker in asked:
            asked.remove(worker)
            given = left[worker] * chance.uniform(0.2, 0.8)
            left[worker] -= given
            stored.append((given, routes))
            work(worker, back)
        elif idle and routes:
            asked.add(worker)
            heapq.heappush(events, (back, worker))
        else:
            work(worker, back)
        while stored and idle:
            amount, routes = stored.pop()
            weights = [chance.expovariate(1) ** 2 for _ in range(min(routes, len(idle)))]
            for weight, total in zip(weights, [sum(weights)] * len(weights), strict=True):
                left[taker := idle.popleft()] = amount * weight / total
                work(taker, serve(now) + costs.route * routes / len(weights))
    return seconds / free_at, busy / free_at


@contextlib.contextmanager
def node(python: str, core: int, *words: str) -> Iterator[subprocess.Popen[bytes]]:
    command = ["taskset", "-c", str(core), python, "-Iu", str(DRIVER), "start", "--block", "--num-cpus=1"]
    command += [f"--object-store-memory={100 << 20}", *words]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, start_new_session=True
    ) as process:
        assert process.stdout and any(b"--block" in line for line in process.stdout), (
            "the node has not started"
        )
        try:
            yield process
        finally:
            kill_node(process)


def kill_node(process: subprocess.Popen[bytes]) -> None:
    for folder in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if os.getsid(int(folder.name)) == process.pid:
                os.kill(int(folder.name), 9)


def search(
    bench: Bench, size: int, victim: subprocess.Popen[bytes] | None = None, kills_at: float = 0
) -> tuple[float, float]:
    """Its wall time, and the CPU time of the coordinator and its driver for each second of a worker."""
    start, marks = time.monotonic(), []

    def watch(process: int) -> None:
        time.sleep(0.1)
        if victim and time.monotonic() - start > kills_at and victim.poll() is None:
            kill_node(victim)
        with contextlib.suppress(OSError, ValueError):
            driver = int(Path(f"/proc/{process}/task/{process}/children").read_text())
            marks.append((time.monotonic(), cpu_seconds(process) + cpu_seconds(driver)))

    core = str(min(os.sched_getaffinity(0)))
    run = bench.run(["taskset", "-c", core, *bench.command(size, "--cluster", ADDRESS)], watch=watch)
    seconds = time.monotonic() - start
    print(f"{seconds:6.1f} s, {run.status}, {run.stats['paths']} paths, {run.stats['workers']} workers")
    (first, before), (last, after) = marks[len(marks) // 3], marks[-len(marks) // 6]
    return seconds, (after - before) / (last - first)


def time_nodes(bench: Bench, python: str, size: int) -> float:
    """Returns what an exchange costs the coordinator's machine, with all that Ray does meanwhile."""
    cores = sorted(os.sched_getaffinity(0))
    with node(python, cores[0], "--head", "--port=6390"):
        one, load_of_one = search(bench, size)
        with node(python, cores[-1], f"--address={ADDRESS}") as second:
            two, _ = search(bench, size)
            print(f"two nodes are {one / two:.2f} times as fast; with one of them killed halfway:")
            search(bench, size, second, two / 2)
    # A worker has five exchanges a second.
    return load_of_one / 5


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clew", type=Path, required=True)
    parser.add_argument("--python", required=True, help="one that has Ray")
    parser.add_argument("--scratch", type=Path, required=True)
    parser.add_argument("--size", type=int, default=24, help="the search has 2^SIZE paths")
    given = parser.parse_args()
    if os.getpid() != 1:
        isolated = ["unshare", "--map-root-user", "--net", "--pid", "--mount-proc", "--kill-child"]
        os.execvp("unshare", [*isolated, sys.executable, *sys.argv])
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    os.environ.update(RAY_AUTH_MODE="token", RAY_AUTH_TOKEN=os.urandom(32).hex())
    given.scratch.mkdir(parents=True, exist_ok=True)
    bench = Bench(given.clew.resolve(), given.scratch.resolve(), 0)
    python = os.environ["CLEW_PYTHON"] = os.path.abspath(given.python)
    message = time_nodes(bench, python, given.size)

    # With so little memory, each path of a breadth-first search is stored about once.
    whole, stored = (
        bench.run(bench.command(19, "-j1", "--strategy", "bfs", *cap))
        for cap in ([], ["--max-memory", "64M"])
    )
    path = bench.run(bench.command(19, "-j1")).seconds / 2**19
    costs = Costs(path, max(stored.seconds - whole.seconds, 0) / 2**19, message)
    print(
        f"path {costs.path * 1e6:.1f} us, route {costs.route * 1e6:.1f} us, exchange {message * 1e3:.2f} ms"
    )
    for workers in [64, 1000]:
        for seconds in [60, 600, 3600]:
            efficiency, load = simulate(costs, workers, seconds)
            print(f"simulated {workers} workers, {seconds} s: efficiency {efficiency:.0%}, load {load:.0%}")


if __name__ == "__main__":
    main()
