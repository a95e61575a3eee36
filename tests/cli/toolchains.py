"""Builds guests in Go and Rust."""

import functools
import os
import subprocess

from harness import HERE, SCRATCH

COMPILERS = {".go": ["go", "build"], ".rs": ["rustc", "-O"]}


@functools.cache
def default_build(name, go_arch="amd64"):
    source, program = HERE / "guests" / name, SCRATCH / f"{name}-{go_arch}"
    environment = os.environ | {"GOCACHE": str(SCRATCH / "go"), "GOARCH": go_arch, "GOARM": "5"}
    subprocess.run([*COMPILERS[source.suffix], "-o", program, source], check=True, env=environment)
    return program
