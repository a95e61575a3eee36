"""What the tests of angr's interface share."""

import functools
import subprocess
from pathlib import Path

import clew as angr
from harness import build, emulator

GUESTS = Path(__file__).resolve().parent / "guests"
PLAIN = "-O0 -fno-stack-protector"


class Guest:
    """A fresh project of scripted.c, and the real program beside it."""

    def __init__(self, flags=PLAIN, arch="x86_64", **options):
        self.program, self.arch = build(GUESTS / "scripted.c", flags, arch), arch
        self.project = angr.Project(self.program, **options)
        self.factory = self.project.factory

    def __getitem__(self, symbol):
        return self.project.loader.find_symbol(symbol).rebased_addr

    def start(self, *words, **options):
        return self.factory.entry_state(args=["scripted", *words], **options)

    def manager(self, *words, **options):
        return self.factory.simgr(self.start(*words, **options))

    def calling(self, function, *arguments, **options):
        return self.factory.simgr(self.factory.call_state(self[function], *arguments, **options))

    def output(self, *words, stdin=b"", env=None):
        command = [*emulator(self.arch), self.program, *words]
        return subprocess.run(command, input=stdin, env=env, capture_output=True, timeout=60).stdout

    def grants(self, *words, **options):
        return b"Access granted" in self.output(*words, **options)


@functools.cache
def churn(rounds):
    value = 1
    for index in range(rounds):
        value = (value * 33 + (value >> 7) + index) & 0xFFFFFFFF
    return value
