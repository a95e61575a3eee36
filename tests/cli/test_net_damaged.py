"""Files with random damage get an answer or an error, and never a crash."""

import json
import os
import random
import re
import unittest

import test_net_importers as others
import test_net_ios as ios
import test_net_ios_router as router
from harness import HERE, clew
from networks import NetCase, folder

ROUNDS = int(os.environ.get("CLEW_DAMAGE_ROUNDS", 25))
ODD = [
    "",
    "0",
    "-1",
    "65536",
    "4294967296",
    "9" * 50,
    "any",
    "::",
    "/33",
    "0.0.0.0",
    '"',
    "{",
    ")",
    "!",
    "\xff",
]
SAMPLES = [
    ios.TABLES,
    ios.TABLES | {"core_route.txt": ios.ROUTE},
    {
        "core.cfg": router.EDGE
        + router.OVERLOAD
        + router.GROUPS
        + "ip nat inside source static 10.0.1.8 192.0.2.8\n"
    },
    {"fw.cfg": others.ASA},
    {"fw.cfg": others.OLD_ASA},
    {"nat.click": others.CLICK},
    {"gw.txt": others.GATEWAY},
    others.cloud(),
    {"office.sefl": (HERE.parent.parent / "examples/office/office.sefl").read_text()},
    {
        "r.tf": "32$r$0$0$0$\n#\nfwd$[100001]$"
        + ",".join(["x" * 8] * 16)
        + "$None$None$None$None$[120002]$#$#$$$id$\n"
    },
]


def damaged(text, chance):
    parts = re.findall(chance.choice([r"\w+|\W", r"\S+|\s", r".*\n?"]), text)
    for _ in range(chance.randint(1, 3)):
        at = chance.randrange(len(parts))
        parts[at] = chance.choice(
            [chance.choice(ODD), chance.choice(parts), parts[at] * 2, parts[at][:-1], ""]
        )
    return "".join(parts[: None if chance.random() < 0.9 else at])


class Damaged(NetCase):
    def test_every_format(self):
        for number, files in enumerate(SAMPLES):
            for seed in range(ROUNDS):
                chance = random.Random(seed * len(SAMPLES) + number)
                name = chance.choice(list(files))
                text = damaged(files[name], chance)
                words = ["--keep-going"] * (seed % 2) + ["--json", "--timeout", "20"]
                with self.subTest(text=text):
                    done = clew("net", "pairs", folder(files | {name: text}), *words)
                    self.assertIn(done.returncode, (0, 2, 3), done.stderr)
                    self.assertNotIn("a fault in Clew", json.loads(done.stdout).get("message", ""))


if __name__ == "__main__":
    unittest.main()
