"""Starts Clew's workers on Ray, and carries their messages to and from the command that coordinates them.

The `clew` program has a copy of this file and runs it for `--cluster`, so it imports nothing of the package.
`python -m clew.cluster start` is `ray start` without Ray's dashboard and its questions to the outside.
"""

from __future__ import annotations

import asyncio
import contextlib
import importlib
import logging
import os
import secrets
import shutil
import socket
import struct
import subprocess
import sys
import tempfile
import threading
from typing import Any

MESSAGE, LOST, ERROR = range(3)
SECONDS_TO_CONNECT, SECONDS_TO_CLOSE = 30, 5


class Trouble(Exception):
    """Ends the run, with a message for the user."""


def send(channel: socket.socket, message: bytes) -> None:
    channel.sendall(struct.pack("<I", len(message)) + message)


def receive(channel: socket.socket) -> bytes:
    def exactly(size: int) -> bytes:
        data = bytearray()
        while len(data) < size:
            if not (more := channel.recv(size - len(data))):
                raise EOFError
            data += more
        return bytes(data)

    return exactly(*struct.unpack("<I", exactly(4)))


def import_ray(on_loopback: bool) -> Any:
    """Ray as Clew runs it. It reads these variables as it is imported."""
    os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
    # Ray would let any other process starve its workers.
    os.environ.setdefault("RAY_worker_niceness", "0")
    if on_loopback:
        # Despite its name this holds on Linux too. Ray otherwise takes the address that leads to 8.8.8.8.
        os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
    try:
        ray = importlib.import_module("ray")
    except ImportError:
        raise Trouble(
            f"--cluster needs Ray, which {sys.executable} lacks; "
            "pip install 'clew[cluster]', or let CLEW_PYTHON name a Python that has it"
        ) from None
    # Even with the dashboard and usage reporting off, the API server asks three clouds' metadata addresses
    # where it runs, and so does the search for accelerators. Ray has no option against either.
    node = importlib.import_module("ray._private.node").Node
    accelerators = importlib.import_module("ray._private.accelerators")
    for owner, name, stand_in in [
        (node, "start_api_server", lambda *_, **__: None),
        (accelerators, "get_all_accelerator_resource_names", set),
    ]:
        if not hasattr(owner, name):
            raise Trouble(f"Clew cannot keep Ray {ray.__version__} from asking cloud metadata addresses")
        setattr(owner, name, stand_in)
    return ray


def is_loopback(host: str) -> bool:
    return host in ("localhost", "[::1]") or host.startswith("127.")


def connect(address: str, workers: int, folder: str) -> Any:
    quiet = {"log_to_driver": False, "logging_level": logging.CRITICAL}
    if address == "local":
        # Other users of this machine can reach loopback too.
        os.environ.update(RAY_AUTH_MODE="token", RAY_AUTH_TOKEN=secrets.token_hex(32))
        ray = import_ray(on_loopback=True)
        cpus = workers or len(os.sched_getaffinity(0))
        ray.init(
            "local",
            num_cpus=cpus,
            include_dashboard=False,
            object_store_memory=256 << 20,
            _temp_dir=folder,
            **quiet,
        )
        return ray
    host, _, port = address.rpartition(":")
    if address != "auto" and not (host and port.isdigit() and int(port) < 1 << 16 and "/" not in host):
        raise Trouble(f"--cluster takes HOST:PORT, auto or local, not {address}")
    ray = import_ray(on_loopback=is_loopback(host))
    try:
        if address != "auto":
            # Ray would try for many minutes.
            socket.create_connection((host.strip("[]"), int(port)), SECONDS_TO_CONNECT).close()
        ray.init(address, **quiet)
    except (OSError, RuntimeError, ValueError) as error:
        raise Trouble(f"cannot join the Ray cluster at {address}: {error}") from None
    return ray


class Worker:
    """An actor, which stands for one `clew worker` on its node."""

    def __init__(self, program: str) -> None:
        places = [program, os.path.join(os.path.dirname(sys.executable), "clew"), "clew"]
        self.program = next(filter(None, map(shutil.which, places)), None)
        self.folder = tempfile.TemporaryDirectory(prefix="clew-worker-")
        self.process: subprocess.Popen[bytes] | None = None
        self.channel, self.far_end = socket.socketpair()

    def talk(self, answer: bytes | None) -> bytes | int | None:
        """Its next request, or its exit status; None if the node has no Clew."""
        if self.program is None:
            return None
        if self.process is None:
            self.process = subprocess.Popen(
                [self.program, "worker"], stdin=self.far_end.fileno(), cwd=self.folder.name
            )
            self.far_end.close()
        try:
            if answer is not None:
                send(self.channel, answer)
            return receive(self.channel)
        except (EOFError, OSError):
            return self.process.wait()

    def close(self) -> None:
        """While `talk` may be waiting. Ray ends an actor with no chance to tidy up."""
        if self.process:
            self.process.kill()
            self.process.wait()
        self.folder.cleanup()


class Relay:
    """Keeps a worker on each CPU of the cluster."""

    def __init__(self, ray: Any, channel: socket.socket, most_workers: int, program: str) -> None:
        self.ray, self.channel, self.most_workers, self.program = ray, channel, most_workers, program
        self.actor = ray.remote(num_cpus=1, max_concurrency=2)(Worker)
        self.answers: dict[int, asyncio.Queue[bytes]] = {}
        self.tasks: dict[int, asyncio.Task[None]] = {}
        self.started: dict[int, Any] = {}
        self.deaths = 0

    def tell(self, number: int, event: int, body: bytes = b"") -> None:
        # `listen` notices that the coordinator has gone.
        with contextlib.suppress(ConnectionError):
            send(self.channel, struct.pack("<HB", number, event) + body)

    def count_death(self, cause: str) -> None:
        self.deaths += 1
        if self.deaths > 3 * len(self.tasks):
            raise Trouble(f"the workers of the cluster keep dying, the last with {cause}")

    async def run_worker(self, number: int) -> None:
        actor = self.actor.remote(self.program)
        answer, errors = None, self.ray.exceptions
        try:
            while isinstance(request := await actor.talk.remote(answer), bytes):
                self.started[number] = actor
                self.tell(number, MESSAGE, request)
                answer = await self.answers[number].get()
            await actor.close.remote()
            if request is None:
                raise Trouble("a node of the cluster has no clew; install it there")
            if request != 0:
                self.count_death(f"status {request}")
        # Ray also ends an actor when its node runs short of memory.
        except (
            errors.RayActorError,
            errors.ObjectLostError,
            errors.NodeDiedError,
            errors.OutOfMemoryError,
        ) as error:
            if number not in self.started:
                self.count_death(f"{error}".strip())
        self.started.pop(number, None)
        self.ray.kill(actor)
        self.tell(number, LOST)

    def close(self) -> None:
        if closing := [actor.close.remote() for actor in self.started.values()]:
            self.ray.wait(closing, num_returns=len(closing), timeout=SECONDS_TO_CLOSE)

    def listen(self, loop: asyncio.AbstractEventLoop, is_over: asyncio.Event) -> None:
        """On a thread of its own, so that the coordinator never waits to be heard while this waits for it."""
        with contextlib.suppress(EOFError, OSError):
            while message := receive(self.channel):
                queue = self.answers[struct.unpack_from("<H", message)[0]]
                loop.call_soon_threadsafe(queue.put_nowait, message[2:])
        with contextlib.suppress(RuntimeError):
            loop.call_soon_threadsafe(is_over.set)

    async def run(self) -> None:
        is_over = asyncio.Event()
        threading.Thread(target=self.listen, args=(asyncio.get_running_loop(), is_over), daemon=True).start()
        while not is_over.is_set():
            for number, task in list(self.tasks.items()):
                if task.done():
                    self.tasks.pop(number).result()
            cpus = int((await asyncio.to_thread(self.ray.cluster_resources)).get("CPU", 0))
            wanted = max(min(cpus, self.most_workers or cpus) - len(self.tasks), 0)
            for number in [number for number in range(len(self.tasks) + wanted) if number not in self.tasks][
                :wanted
            ]:
                self.answers[number] = asyncio.Queue()
                self.tasks[number] = asyncio.create_task(self.run_worker(number))
            with contextlib.suppress(asyncio.TimeoutError):
                await asyncio.wait_for(is_over.wait(), 1)


def drive(address: str, workers: int, program: str) -> None:
    """Standard input is the coordinator's socket. The first message is empty, or says what is wrong."""
    channel = socket.socket(fileno=os.dup(0))
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    ray, envelope = None, b""
    with (
        tempfile.TemporaryDirectory(prefix="clew-ray-", dir="/tmp") as folder,
        contextlib.suppress(ConnectionError),
    ):
        try:
            ray = connect(address, workers, folder)
            send(channel, b"")
            envelope = struct.pack("<HB", 0, ERROR)
            with contextlib.closing(Relay(ray, channel, workers, program)) as relay:
                asyncio.run(relay.run())
        except Exception as error:
            cause = str(error) if isinstance(error, Trouble) else f"Ray has failed: {error!r}"
            send(channel, envelope + cause.encode())
        finally:
            if ray:
                ray.shutdown()


def start_node(words: list[str]) -> None:
    """A node listens on loopback unless it is given its address."""
    on_loopback = not any(word.startswith("--node-ip-address") for word in words)
    private = import_ray(on_loopback)._private
    if on_loopback:
        # What keeps Ray's processes there also has `ray start` refuse to add a second node.
        private.ray_constants.ENABLE_RAY_CLUSTER = True
        private.services.node_ip_address_from_perspective = lambda *_: "127.0.0.1"
    importlib.import_module("ray.scripts.scripts").cli(
        [*words, "--disable-usage-stats"], "python -m clew.cluster"
    )


def main() -> None:
    try:
        if sys.argv[0] == "-c":
            drive(sys.argv[1], int(sys.argv[2]), sys.argv[3])
        elif sys.argv[1:2] == ["start"]:
            start_node(sys.argv[1:])
        else:
            sys.exit(__doc__)
    except Trouble as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
