"""The relay between a search and Ray, with a stand-in for Ray."""

import asyncio
import socket
import unittest
from types import SimpleNamespace

from clew import cluster


class Died(Exception):
    pass


async def die(answer):
    raise Died("no room for it")


class Relay(unittest.TestCase):
    def test_workers_that_can_never_start_end_the_search(self):
        actor = SimpleNamespace(talk=SimpleNamespace(remote=die))
        errors = dict.fromkeys(
            ["RayActorError", "ObjectLostError", "NodeDiedError", "OutOfMemoryError"], Died
        )
        ray = SimpleNamespace(
            remote=lambda **options: lambda kind: SimpleNamespace(remote=lambda program: actor),
            kill=lambda actor: None,
            cluster_resources=lambda: {"CPU": 1},
            exceptions=SimpleNamespace(**errors),
        )
        ours, theirs = socket.socketpair()
        with ours, theirs, self.assertRaisesRegex(cluster.Trouble, "keep dying.*no room for it"):
            asyncio.run(asyncio.wait_for(cluster.Relay(ray, ours, 1, "clew").run(), 120))


if __name__ == "__main__":
    unittest.main()
