"""Builds guests in Go and Rust."""

import functools
import os
import subprocess

from harness import HERE, SCRATCH

COMPILERS = {".go": ["go", "build"], ".rs": ["rustc", "-O"]}


@functools.cache
def default_build(name):
    source, program = HERE / "guests" / name, SCRATCH / name.replace(".", "-")
    environment = os.environ | {"GOCACHE": str(SCRATCH / "go")}
    subprocess.run([*COMPILERS[source.suffix], "-o", program, source], check=True, env=environment)
    return program
