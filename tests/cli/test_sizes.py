"""Files that are very large or deep are read, or refused with the cause, in little time and memory."""

import json
import resource
import struct
import unittest
from pathlib import Path

import test_net_importers as samples
import test_windows
from harness import SANITIZED, Case, build, clew
from networks import folder
from test_net_ios_router import EDGE

DEEP = "[" * 200_000 + "]" * 200_000


def cap():
    resource.setrlimit(resource.RLIMIT_CPU, (10, 10))
    resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))


def chain(first, link, count):
    """Definitions of which each uses the one before."""
    return first + "".join(link.format(this=number + 1, last=number) for number in range(count))


def hex_record(address, kind, data):
    record = bytes([len(data)]) + address.to_bytes(2, "big") + bytes([kind]) + data
    return f":{record.hex()}{-sum(record) & 0xFF:02x}\n"


class Capped(Case):
    def capped(self, *words):
        done = clew(*words, "--json", preexec_fn=None if SANITIZED else cap)
        self.assertIn(done.returncode, range(4), done.stderr)
        return json.loads(done.stdout)

    def assert_cause(self, cause, *words):
        self.assertIn(cause, self.capped(*words).get("message", ""))


class Networks(Capped):
    def assert_causes(self, name, cases):
        for cause, text in cases:
            with self.subTest(cause):
                self.assert_cause(cause, "net", "pairs", folder({name: text}))

    def test_sefl(self):
        sums = "(" * 150 + "l4.dst" + (" + 1" * 150 + ")") * 150
        doubled = "(" * 60 + "l4.dst == 1" + ") in {0, 1}" * 60
        self.assert_causes(
            "a.sefl",
            [
                ("nests more than 200 deep", "prepare constrain " + "(" * 100_000),
                ("more than 5000 operations deep", f"box a {{ input 0 l4.dst = {sums} }}"),
                ("more than 10000000 parts", f"box a {{ input 0 constrain {doubled} }}"),
                ("nests more than 2000 deep", "prepare vlan = 1\n" * 100_000),
                (
                    "more than 10000 others",
                    chain("code c0 { fail }", "code c{this} {{ run c{last} run c{last} }}", 60),
                ),
            ],
        )

    @unittest.skipIf(SANITIZED, "the sanitizer's frames are several times as large")
    def test_what_is_just_within_the_limits_runs(self):
        model = (
            "prepare vlan = 1\n" * 1990 + "box a { input 0 { l4.dst = l4.dst" + " ^ 1" * 4990 + "; send 1 } }"
        )
        result = self.capped("net", "reach", folder(model), "--from", "a:0", "--where", "l4.dst == 7")
        self.assertEqual([each["result"]["l4.dst"] for each in result["egress"]], [7])

    def test_click(self):
        def classes(body, count):
            link = "elementclass C{this} {{ $x | " + body + " }}\n"
            return chain("elementclass C0 { $x | Idle }\n", link, count) + f"C{count}(text)"

        self.assert_causes(
            "a.click",
            [
                ("classes nest more than 100 deep", classes("C{last}($x)", 5000)),
                ("more than 10000 classes", classes("C{last}($x)", 100_000)),
                ("64 MiB of text", classes("C{last}($x$x)", 60)),
                ("64 MiB of text", classes("C{last}($x); C{last}($x)", 60)),
                ("64 MiB of text", "define($a " + "$a" * 1000 + ", $b 1, $c 1); Idle -> Discard"),
                ("more than 10000 ports", "a [" + "0-9999," * 100_000 + "] -> b"),
                ("over a million connections", "a [0-9999] -> [0-9999] b"),
                (
                    "10000000 parts",
                    "FromDevice(a) -> IPClassifier(" + "(" * 60 + "tcp" + " ? udp : tcp)" * 60 + ")",
                ),
            ],
        )

    def test_a_long_row_of_click_groups(self):
        text = chain("FromDevice(a) -> g0;", "g{last} :: {{ input -> output }} -> g{this};", 5000)
        result = self.capped("net", "pairs", folder({"r.click": text + "g5000 :: Queue -> ToDevice(b)"}))
        self.assertEqual(result["pairs"], [["r:a", "r:b"]])

    def test_groups_of_an_asa(self):
        def groups(member, count, uses):
            link = "object-group service g{this} tcp\n" + " group-object g{last}\n" * uses
            rule = f"access-list from_outside extended permit tcp any any object-group g{count}\n"
            return samples.ASA + chain(f"object-group service g0 tcp\n{member}", link, count) + rule

        self.assert_causes(
            "fw.cfg",
            [
                ("more than 1000000 members", groups(" port-object eq 1\n", 60, 2)),
                ("nest more than 100 deep", groups(" port-object eq 1\n", 20_000, 1)),
            ],
        )
        self.assertTrue(self.capped("net", "pairs", folder({"fw.cfg": groups("", 60, 2)}))["complete"])

    def test_a_long_list_for_a_tunnel(self):
        rule = "access-list to_branch extended permit ip object lan host 10.8.{}.{}\n"
        rules = "".join(rule.format(*divmod(number, 256)) for number in range(6000))
        self.assertTrue(self.capped("net", "pairs", folder({"fw.cfg": samples.ASA + rules}))["complete"])

    def test_routes_that_lead_to_each_other(self):
        routes = "ip route 8.0.0.0 255.0.0.0 7.0.0.1\nip route 7.0.0.0 255.0.0.0 198.51.100.9\n"
        for number in range(1, 32):
            routes += (
                f"ip route 8.0.0.0 255.0.0.0 7.0.1.{number}\nip route 7.0.0.0 255.0.0.0 8.0.0.{number}\n"
            )
        words = ["--from", "core:Gi0/4", "--where", "ip.dst == 8.8.8.8"]
        result = self.capped("net", "reach", folder({"core.cfg": EDGE + routes}), *words)
        self.assertEqual([each["port"] for each in result["egress"]], ["core:gi0/3"])

    def test_hassel(self):
        rule = "fwd$[{this}00000]$" + ",".join(["x" * 8] * 16) + "$None$None$None$None$[{last}00000]$\n"
        entry = rule.format(this=1, last=20_000).replace("[100000]", "[100001]")
        ports = str(list(range(1, 20_000)))
        self.assert_causes(
            "a.tf",
            [
                ("more than 100 tables", chain(entry, rule, 20_000)),
                ("over a million links", f"link${ports}$None$None$None$None$None${ports}$\n"),
            ],
        )

    def test_json(self):
        port = '{"port": {"id": "a", "fixed_ips": ' + DEEP + "}}"
        self.assert_causes("cloud.json", [("nests more than 64 deep", port)])

    def test_many_lines_that_are_not_understood(self):
        text = samples.ASA + "access-list from_outside extended perhaps\n" * 100_000
        self.assertEqual(
            len(self.capped("net", "pairs", folder({"fw.cfg": text}), "--keep-going")["skipped"]), 100_000
        )

    def test_many_prompts_of_a_pager(self):
        text = "-- More --\r" * 200_000 + samples.ASA
        self.assertTrue(self.capped("net", "pairs", folder({"fw.cfg": text}))["complete"])

    def test_a_huge_file(self):
        path = folder({"fw.cfg": samples.ASA})
        with open(path / "disk.img", "wb") as huge:
            huge.truncate(3 << 30)
        self.assert_cause("disk.img is larger than 1 GiB", "net", "pairs", path)


class Programs(Capped):
    def test_intel_hex_from_the_top_down(self):
        records = [
            hex_record(0, 4, (address >> 16).to_bytes(2, "big"))
            + hex_record(address & 0xFFFF, 0, b"\xf4" * 32)
            for address in range(6 << 20, 0xFFFF, -32)
        ]
        Path("down.hex").write_text("".join(records) + hex_record(0, 1, b""))
        self.assert_cause(
            "from 0x10000 to 0x600020",
            "solve",
            "down.hex",
            "--arch",
            "x86_64",
            "--entry",
            "0",
            "--find-crash",
        )

    def test_sections_of_windows(self):
        whole = bytearray(test_windows.build("puzzles.c", "x86_64", "-s").read_bytes())
        (header,) = struct.unpack_from("<I", whole, 60)
        (count,) = struct.unpack_from("<H", whole, header + 6)
        last = header + 264 + 40 * (count - 1)
        far = whole.copy()
        for offset, number in {header + 56: 512, header + 80: 0x7F100000, last + 12: 0x7F000000}.items():
            struct.pack_into("<I", far, offset, number)
        struct.pack_into("<H", whole, header + 6, 65535)
        for cause, contents in {"over 64 MiB more": far, "more than 1024 sections": whole}.items():
            Path("a.exe").write_bytes(contents)
            self.assert_cause(cause, "run", "a.exe")


class Saved(Capped):
    def test_results(self):
        saved = Path(self.solve("found", build("goals.c"), "--find", "treasure")["saved"], "result.json")
        whole = json.loads(saved.read_text())
        for cause, change in {
            "has 1.5 where a whole number": {"seed": 1.5},
            "has 264 where a whole number from 0 to 255": {"find_return": {"value": 0, "bits": 264}},
            "array": {"args": "41"},
        }.items():
            saved.write_text(json.dumps(whole | change))
            self.assert_cause(cause, "replay", saved)
        symbols = [{"name": "61", "address": number} for number in range(150_000)]
        saved.write_text(json.dumps(whole | {"symbols": symbols}))
        self.assertEqual(self.capped("replay", saved)["status"], "found")

    def test_the_layout_of_a_snapshot(self):
        memory = struct.pack(">QB6sQQ", 1 << 20 | 4, 6, b"pc.ram", 1 << 20, 0x10)
        start = b"QEVM\0\0\0\3\7\0\0\0\x0dpc-i440fx-7.2\1\0\0\0\0\3ram" + bytes(8) + memory
        device = b"\4\0\0\0\0\1d" + bytes(8 + 100_000)
        nested = '{"name": "a", "size": 1, "array_len": 1000, "struct": {"fields": [' * 10 + "]}}" * 10
        for cause, field in {"more than 1048576 fields": nested, "nests more than 64 deep": DEEP}.items():
            layout = f'{{"page_size": 4096, "devices": [{{"fields": [{field}]}}]}}'.encode()
            Path("stream").write_bytes(start + device + struct.pack(">I", len(layout)) + layout)
            self.assert_cause(cause, "vm", "snapshot", "refused", "--import", "stream")


if __name__ == "__main__":
    unittest.main()
