"""Drives `clew net` on folders that a test writes."""

import ipaddress
import json
import tempfile
from pathlib import Path

from harness import SCRATCH, Case, clew

EXITS = {
    "unreachable": 1,
    "loops": 1,
    "violated": 1,
    "different": 1,
    "error": 2,
    "unknown": 3,
    "incomplete": 3,
}


def folder(files):
    """Of one SEFL text, or of the files by name."""
    path = Path(tempfile.mkdtemp(dir=SCRATCH))
    for name, text in ({"model.sefl": files} if isinstance(files, str) else files).items():
        (path / name).write_bytes(text.encode() if isinstance(text, str) else text)
    return path


def number(text):
    return int(ipaddress.ip_address(text)) if "." in text or ":" in text else int(text, 0)


def has_value(item, value):
    if "/" in item:
        network = ipaddress.ip_network(item)
        return int(network[0]) <= value <= int(network[-1])
    ends = item.split("..")
    return number(ends[0]) <= value <= number(ends[-1])


def contains(packets, packet):
    """Whether a set of the JSON output has the packet."""
    return any(
        all(any(has_value(item, packet[field]) for item in items) for field, items in row.items())
        for row in packets["any_of"]
    )


class NetCase(Case):
    def net(self, *words):
        done = clew("net", *words, "--json")
        result = json.loads(done.stdout)
        self.assertEqual(done.returncode, EXITS.get(result["status"], 0), result)
        return result

    def answer(self, *words):
        result = self.net(*words)
        self.assertTrue(result.get("complete"), result)
        return result

    def egress(self, path, start, where="true", *words):
        return {
            each["port"]: each
            for each in self.answer("reach", path, "--from", start, "--where", where, *words)["egress"]
        }

    def rulings(self, path, *policies):
        (path / "test.policy").write_text("\n".join(policies))
        return self.answer("check", path, path / "test.policy")["policies"]

    def assert_rulings(self, path, holding, violated):
        found = {each["policy"]: each["status"] for each in self.rulings(path, *holding, *violated)}
        self.assertEqual(found, dict.fromkeys(holding, "holds") | dict.fromkeys(violated, "violated"))

    def assert_error(self, cause, *words):
        self.assertIn(cause, self.net(*words).get("message", ""))
