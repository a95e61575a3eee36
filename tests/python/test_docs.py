"""Runs the Python of each page, in order and in one process."""

import sys
import unittest

from manual import PAGES, folder_with_examples, output_of, snippets

DRIVER = """
import sys
from clew.__main__ import stand_in_for_angr
stand_in_for_angr()
names = {"__name__": "__main__"}
for snippet in sys.argv[2:]:
    exec(compile(snippet, sys.argv[1], "exec"), names)
"""


class Pages(unittest.TestCase):
    def test_every_snippet_runs(self):
        pages = {page: found for page in PAGES if (found := snippets(page, "python"))}
        self.assertIn("python.md", [page.name for page in pages])
        for page, found in pages.items():
            with self.subTest(page.name):
                output_of(
                    sys.executable, "-c", DRIVER, page, *found, cwd=folder_with_examples("".join(found))
                )


if __name__ == "__main__":
    unittest.main()
