"""Two types of one name share their templates and inline functions, and no compiler or linker says so."""

import collections
import re
import unittest

from harness import HERE


def types_in(path):
    """Those that other files could have too: at the top of a namespace that has a name."""
    spaces = []
    for line in path.read_text().splitlines():
        if opened := re.fullmatch(r"namespace ?([\w:]*) \{", line):
            spaces.append(opened[1])
        elif line.startswith("} // namespace"):
            spaces.pop()
        elif defined := re.match(r"(?:struct|class|union|enum class|enum) (\w+)(?: final)? [:{]", line):
            yield from [] if "" in spaces else ["::".join([*spaces, defined[1]])]


class TypeNames(unittest.TestCase):
    def test_no_name_is_defined_twice(self):
        homes = collections.defaultdict(list)
        for folder in ["src", "python/bindings"]:
            for path in (HERE.parents[1] / folder).rglob("*"):
                for name in types_in(path) if path.suffix in (".h", ".cpp") else []:
                    homes[name].append(path.name)
        self.assertIn("clew::Machine", homes)
        self.assertEqual({name: files for name, files in homes.items() if len(files) > 1}, {})


if __name__ == "__main__":
    unittest.main()
