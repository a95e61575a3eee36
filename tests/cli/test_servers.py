"""Network input. Each answer is confirmed on the real program."""

import contextlib
import socket
import subprocess
import time
import unittest

from harness import Case, build
from toolchains import default_build

LOOPBACK = "127.0.0.1"


def free_port(kind=socket.SOCK_STREAM):
    with socket.socket(type=kind) as probe:
        probe.bind((LOOPBACK, 0))
        return probe.getsockname()[1]


@contextlib.contextmanager
def running(*command):
    with subprocess.Popen(command) as server:
        try:
            yield
        finally:
            server.kill()


def patiently(exchange):
    """The server may not be up yet."""
    for _ in range(200):
        with contextlib.suppress(ConnectionRefusedError):
            return exchange()
        time.sleep(0.05)
    return exchange()


class Servers(Case):
    def confirm_stream(self, program, *style):
        port = free_port()
        found = self.solve("found", program, "--find-output", "WIN", "--", str(port), *style)
        with running(program, str(port), *style):
            with patiently(lambda: socket.create_connection((LOOPBACK, port), 20)) as peer:
                peer.sendall(bytes.fromhex(found["inputs"]["connection"]))
                peer.shutdown(socket.SHUT_WR)
                self.assertEqual(peer.recv(4), b"WIN\n")

    def test_tcp(self):
        for style in ["plain", "threaded", "forking", "detached", "polling"]:
            with self.subTest(style):
                self.confirm_stream(build("server.c"), style)

    def test_tcp_in_go(self):
        self.confirm_stream(default_build("server.go"))

    def test_udp(self):
        port, program = free_port(socket.SOCK_DGRAM), build("server.c")
        words = ["--find-output", "WIN", "--datagram", "8"]
        self.solve("unreachable", program, *words, "--", str(port), "datagrams")
        found = self.solve("found", program, *words, "--datagram", "8", "--", str(port), "datagrams")

        def exchange():
            with socket.socket(type=socket.SOCK_DGRAM) as peer:
                peer.settimeout(20)
                peer.connect((LOOPBACK, port))
                for datagram in found["inputs"]["datagrams"]:
                    peer.send(bytes.fromhex(datagram))
                return peer.recv(4)

        with running(program, str(port), "datagrams"):
            self.assertEqual(patiently(exchange), b"WIN\n")

    def test_a_client_reads_the_input_and_reaches_no_real_socket(self):
        with socket.create_server((LOOPBACK, 0)) as server:
            program, arguments = build("server.c"), [str(server.getsockname()[1]), "client"]
            unknown = self.solve("unknown", program, "--find-output", "WIN", "--", *arguments)
            self.assertIn("--connection", str(unknown["reasons"]))
            found = self.solve(
                "found", program, "--find-output", "WIN", "--connection", "8", "--", *arguments
            )
            server.setblocking(False)
            self.assertRaises(BlockingIOError, server.accept)
            server.settimeout(20)
            with running(program, *arguments), server.accept()[0] as peer:
                peer.sendall(bytes.fromhex(found["inputs"]["connection"]))
                self.assertEqual(peer.recv(4), b"WIN\n")

    def test_a_dialogue_is_not_called_unreachable(self):
        words, arguments = [build("server.c"), "--find-output", "WIN"], ["--", str(free_port()), "prompting"]
        short = self.solve("unknown", *words, "--connection", "8", *arguments)
        self.assertIn("waits for replies", str(short["reasons"]))
        self.solve("found", *words, "--connection", "15", *arguments)

    def test_the_verdict_says_what_never_came(self):
        words, arguments = [build("server.c"), "--find-output", "WIN"], ["--", str(free_port()), "plain"]
        short = self.solve("unreachable", *words, "--connection", "6", *arguments)
        self.assertIn("no second connection comes", short["assumptions"])
        self.assertIn(
            "--connection", str(self.solve("unknown", *words, "--stdin", "8", *arguments)["reasons"])
        )


if __name__ == "__main__":
    unittest.main()
