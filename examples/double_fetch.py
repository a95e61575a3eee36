"""A plugin that finds memory which one call of a function reads twice. See docs/plugins.md.

Usage: python3 double_fetch.py VARIABLE SIZE FUNCTION PROGRAM [ARGUMENT...]
"""

import sys

import clew


class DoubleFetch(clew.Plugin):
    def __init__(self, function: str, variable: str, size: int) -> None:
        self.function, self.variable, self.size = function, variable, size
        self.found: dict[str, bytes] = {}

    def places(self):
        return {self.function: self.begin}

    def begin(self, path: clew.Path) -> None:
        path.data.update(start=path.address_of(self.variable), read=set())

    def on_access(self, path: clew.Path, address: clew.Sample, size: int, is_write: bool) -> None:
        data = path.data
        if is_write or not data or not 0 <= address.value - data["start"] < self.size:
            return
        if address.value in data["read"]:
            self.found.setdefault(path.describe(path.pc), path.input("stdin"))
        data["read"].add(address.value)


if __name__ == "__main__":
    variable, size, function, program, *arguments = sys.argv[1:]
    plugin = DoubleFetch(function, variable, int(size))
    clew.explore(program, arguments, unit=function, stdin=8, plugin=plugin)
    for place, stdin in plugin.found.items():
        print(f"read again at {place}, with the input {stdin.hex()}")
