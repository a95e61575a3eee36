"""The files that `clew explore` writes for people and for other tools."""

import json
import re
import shutil
import struct
import subprocess
import tempfile
import unittest
from html.parser import HTMLParser
from pathlib import Path

from harness import HERE, SCRATCH, Case, build, clew

SOURCE = HERE / "guests/records.c"


class Page(HTMLParser):
    def __init__(self, markup):
        super().__init__()
        self.tags, self.attributes, self.text = set(), [], ""
        self.feed(markup)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes += attributes

    def handle_data(self, data):
        self.text += data


class Output(Case):
    def test_lcov_agrees_with_gcov(self):
        folder = Path(tempfile.mkdtemp(dir=SCRATCH))
        seed = folder / "seed"
        seed.write_bytes(struct.pack("<I", 0x9A7E11C3) + bytes(20))
        subprocess.run(["gcc", "--coverage", SOURCE, "-o", "records"], cwd=folder, check=True)
        subprocess.run([folder / "records"], input=seed.read_bytes())
        listed = subprocess.run(
            ["gcov", "--json-format", "--stdout", "records.gcda"], cwd=folder, capture_output=True
        )
        counts = {
            line["line_number"]: line["count"] > 0 for line in json.loads(listed.stdout)["files"][0]["lines"]
        }
        result = self.explore(build("records.c", "-g -O0"), "--seeds", seed, "--only-seeds")
        text = Path(result["saved"], "coverage.info").read_text()
        ours = {int(line): runs != "0" for line, runs in re.findall(r"^DA:(\d+),(\d+)$", text, re.M)}
        self.assertIn(f"SF:{SOURCE}\n", text)
        self.assertEqual({line: ours[line] for line in counts}, counts)
        self.assertIn(False, counts.values())

    def test_drcov_has_the_blocks_of_the_program(self):
        program = build("records.c", "-g -O0")
        data = Path(self.explore(program, "--stdin", "20")["saved"], "coverage.drcov").read_bytes()
        header = re.match(
            rb"DRCOV VERSION: 2\n.*\nModule Table: version 2, count 1\n"
            rb"Columns: .*\n0, .*, (.*)\nBB Table: (\d+) bbs\n",
            data,
        )
        blocks = list(struct.iter_unpack("<IHH", data[header.end() :]))
        self.assertEqual((header[1], int(header[2])), (bytes(program), len(blocks)))
        symbols = subprocess.run(["nm", "-S", program], capture_output=True, text=True).stdout
        start, size = (int(number, 16) for number in re.search(r"(\w+) (\w+) t checksum", symbols).groups())
        self.assertLessEqual(
            set(range(start, start + size)),
            {offset + i for offset, length, _ in blocks for i in range(length)},
        )

    def test_sarif_points_at_the_line(self):
        result = self.explore(build("records.c", "-g -O0"), "--stdin", "20")
        (found,) = json.loads(Path(result["saved"], "bugs.sarif").read_text())["runs"][0]["results"]
        place = found["locations"][0]["physicalLocation"]
        self.assertEqual((found["ruleId"], place["artifactLocation"]["uri"]), ("abort", SOURCE.as_uri()))
        self.assertIn("abort()", SOURCE.read_text().splitlines()[place["region"]["startLine"] - 1])

    def test_text_from_the_guest_stays_text_in_the_page(self):
        program = shutil.copy(build("records.c", "-g -O0"), SCRATCH / "<img src=x>")
        result = self.explore(program, "--stdin", "20", "--", "</pre><script>x</script>")
        page = Page(Path(result["saved"], "report.html").read_text())
        self.assertEqual(page.tags & {"script", "img", "link"}, set())
        self.assertLessEqual({"svg", "table", "details"}, page.tags)
        for text in ("<img src=x>", "</pre><script>x</script>", 'puts("<script>text</script>")'):
            self.assertIn(text, page.text)
        targets = {value for name, value in page.attributes if name == "id"}
        self.assertLessEqual(
            {value.removeprefix("#") for name, value in page.attributes if name in ("href", "src")}, targets
        )

    def test_solve_writes_a_page_with_disassembly(self):
        path = SCRATCH / "solved.html"
        done = clew(
            "solve", build("records.c", "-O1 -s"), "--stdin", "20", "--find-exit", "4", "--html", path
        )
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertRegex(Page(path.read_text()).text, r"(?s)found: it exits with status 4.*cmp .*0x9a7e11c3")


if __name__ == "__main__":
    unittest.main()
