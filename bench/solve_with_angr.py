"""The script that an angr user starts with, taking the options and giving the JSON of `clew solve`."""

import argparse
import json
import logging
from typing import Any

import angr  # type: ignore[import-not-found]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program")
    parser.add_argument("success")
    parser.add_argument("arguments", nargs="*")
    parser.add_argument("--stdin", type=int)
    parser.add_argument("--sysroot")
    parser.add_argument("--file", action="append", default=[])
    parser.add_argument("--env", action="append", default=[])
    parser.add_argument("--veritesting", action="store_true")
    parser.add_argument("--unicorn", action="store_true")
    given = parser.parse_intermixed_args()
    logging.disable(logging.WARNING)

    def value_of(text: str) -> Any:
        return (
            angr.claripy.BVS("input", 8 * int(text[5:]))
            if text.startswith("@sym:")
            else angr.claripy.BVV(text.encode())
        )

    project = angr.Project(given.program, auto_load_libs=False)
    arguments = [value_of(argument) for argument in given.arguments]
    environment = {name: value_of(value) for name, value in (entry.split("=", 1) for entry in given.env)}
    stdin = {} if given.stdin is None else {"stdin": angr.SimFile("stdin", size=given.stdin, has_end=True)}
    state = project.factory.entry_state(args=[given.program, *arguments], env=environment, **stdin)
    if given.unicorn:
        state.options.update(angr.options.unicorn)
    files = [entry.rsplit(":", 1) for entry in given.file]
    for name, size in files:
        state.fs.insert(name, angr.SimFile(name, size=int(size), has_end=True))

    manager = project.factory.simulation_manager(state, veritesting=given.veritesting)
    manager.explore(find=lambda path: given.success.encode() in path.posix.dumps(1))
    if not manager.found:
        print(
            json.dumps({"status": "unknown" if manager.errored or manager.unconstrained else "unreachable"})
        )
        return
    found = manager.found[0]

    def string_of(value: Any) -> str:
        return str(found.solver.eval(value, cast_to=bytes).split(b"\0")[0].hex())

    inputs = {
        "stdin": found.posix.dumps(0).hex(),
        "args": [string_of(argument) for argument in arguments],
        "env": {name: string_of(value) for name, value in environment.items()},
        "files": {name: found.fs.get(name).concretize().hex() for name, _ in files},
    }
    print(json.dumps({"status": "found", "inputs": inputs}))


if __name__ == "__main__":
    main()
