"""SEFL, the properties, and the output of `clew net`."""

import struct
import unittest

from harness import HERE, SCRATCH, clew
from networks import NetCase, folder

OFFICE = HERE.parent.parent / "examples/office"
DNAT = """box a { input 0 {
  constrain ip.dst == 1.1.1.1
  if l4.dst == 20 { ip.dst = 192.168.0.1; l4.dst = 30; forward 0 } else forward 1
} }"""
NAT = """box n {{ input in {{ use nat.out(address=203.0.113.1, {}); send out }}
                 input out {{ use nat.in; send in }} }}"""


def box(code, before=""):
    return folder(f"{before}\nbox b {{ input 0 {{ {code} }} }}")


class Language(NetCase):
    def paths(self, path, *words, start="b:0"):
        return self.answer("paths", path, "--from", start, *words)["paths"]

    def test_the_firewall_has_one_path_that_gets_through(self):
        paths = {p["fate"]: p for p in self.paths(box("constrain l4.dst == 80; forward 1"))}
        self.assertEqual(paths["left"]["constraints"], {"any_of": [{"l4.dst": ["80"]}], "whole": True})
        self.assertEqual(paths["dropped"]["constraints"]["any_of"], [{"l4.dst": ["0..79", "81..65535"]}])
        self.assertEqual(len(paths), 2)

    def test_the_filter_with_dnat(self):
        paths = {p["port"]: p for p in self.paths(folder(DNAT), "--arriving", start="a:0")}
        self.assertEqual(paths["a:0"]["constraints"]["any_of"], [{"ip.dst": ["1.1.1.1"], "l4.dst": ["20"]}])
        self.assertEqual(
            [paths["a:0"]["values"][f] for f in ("ip.dst", "l4.dst", "ip.src")],
            ["192.168.0.1", "30", "ip.src"],
        )
        self.assertEqual(paths["a:1"]["constraints"]["any_of"][0]["l4.dst"], ["0..19", "21..65535"])
        self.assertEqual([d["line"] for d in paths["a:1"]["hops"][0]["decisions"]], [2, 3])

    def test_the_unallocated_link_field_is_a_fault(self):
        code = """tag L3 = 10000; allocate ip.src; ip.src = 192.168.1.1; allocate ip.dst; ip.dst = symbolic
                  tag L2 = L3 - 112; eth.dst = symbolic; forward 1"""
        (path,) = self.paths(box(code))
        self.assertEqual((path["fate"], path["reason"]), ("fault", "eth.dst is not allocated"))

    def test_memory_safety(self):
        for code, reason in {
            "allocate [L3 + 100, 32]": "overlaps another field",
            "constrain [L3 + 96, 16] == 1": "has 16 bits, but what is there has 32",
            "untag L4; l4.dst = 1": "needs the tag L4",
            "allocate ip.dst; if ip.dst == 1 noop": "has no value",
            "deallocate ip.dst; deallocate ip.dst": "is not allocated",
            "tag A = B + 1": "the tag B is not defined",
        }.items():
            (path,) = self.paths(box(code + "; send 1"))
            self.assertEqual(path["fate"], "fault", code)
            self.assertIn(reason, path["reason"])

    def test_only_packets_that_reach_a_bad_read_fault(self):
        paths = self.paths(box("if ip.proto == 4 && [END, 8] == 1 send 2; send 1"))
        faults = [p["constraints"]["any_of"] for p in paths if p["fate"] == "fault"]
        self.assertEqual((faults, len(paths)), ([[{"ip.proto": ["4"]}]], 2))

    def test_values_wrap_and_frames_keep_their_constraints(self):
        code = "l4.dst = l4.dst + 10; constrain l4.dst < 3;"
        code += "allocate l4.dst; l4.dst = 9; deallocate l4.dst; send 1"
        (path,) = self.paths(box(code), "--arriving")
        self.assertEqual(path["constraints"]["any_of"], [{"l4.dst": ["65526..65528"]}])
        self.assertEqual(path["values"]["l4.dst"], "l4.dst + 10")

    def test_tcp_options_as_metadata(self):
        options = """global OPT-2 : 1; global OPT-30 : 1; global OPT-99 : 1; global DATA-2 : 16
                     prepare { OPT-2 = symbolic; OPT-30 = symbolic
                               OPT-99 = symbolic; DATA-2 = symbolic }"""
        path = box(
            'for option : 1 in "OPT-*" { option = 0 }; OPT-2 = 1; if DATA-2 > 1380 DATA-2 = 1380; send 1',
            options,
        )
        self.assertEqual(len(self.paths(path)), 2)
        self.assert_rulings(
            path,
            [
                "isolated arrives OPT-30 == 1 || OPT-99 == 1 || OPT-2 == 0 || DATA-2 > 1380",
                "reachable from b:0 where OPT-30 == 1",
            ],
            ["invariant DATA-2"],
        )

    def test_private_metadata_is_not_seen_by_the_next_box(self):
        path = folder("""global shared : 1; local own : 1
                         code look { if own == 1 send own else if shared == 1 send shared }
                         box a { input 0 { own = 1; shared = 1; send 1 } } box b { input 0 run look }
                         link a:1 -> b:0""")
        self.assertEqual(set(self.egress(path, "a:0")), {"a:1", "b:shared"})

    def test_ipv6(self):
        path = box(
            "constrain ip.version == 6; lookup ip6.dst { 2001:db8::/32 -> send 1; 2001:db8:1::/48 -> send 2 }"
        )
        egress = self.egress(path, "b:0", "ip.dst in 2001:db8::/47 && ip.proto == udp")
        self.assertEqual(
            egress["b:2"]["packets"]["any_of"],
            [{"ip.version": ["6"], "ip6.dst": ["2001:db8:1::/48"], "ip6.proto": ["17"]}],
        )
        self.assertEqual(self.egress(path, "b:0", "ip.dst == 10.0.0.1"), {})

    def test_a_switch_keeps_vlans_apart(self):
        path = folder("""box s { switch { access a vlan 10; access b vlan 10; access c vlan 20; 
                                 trunk t vlan 10, 20; mac 10 02:00:00:00:00:0b -> b } }""")
        egress = self.egress(path, "s:a")
        self.assertEqual(
            {port: each["result"]["vlan"] for port, each in egress.items()}, {"s:b": 0, "s:t": 10}
        )
        self.assertEqual(set(self.egress(path, "s:a", "eth.dst == 0200.0000.000b")), {"s:b"})
        self.assertEqual(set(self.egress(path, "s:t", "vlan > 10")), {"s:c"})

    def test_mistakes_name_their_line(self):
        for text, cause in {
            "box a {\ninput 0 { l4.dst = 70000 } }": "model.sefl:2: 70000 does not fit in 16 bits",
            "box a { input 0 { l4.dst = ip.dst } }": "32 bits stands where 16",
            "box a { input 0 { sned 1 } }": "expected an instruction",
            "box a { input 0 noop }\n\nlink a:0 -> b:0": "model.sefl:3: there is no port 'b:0'",
            "box a { input 0 " + "{" * 5000: "nests more than 100 deep",
            "code x { run x }": "nests more than 100 deep",
            "box a { input 0 use nat.out(adress=1.2.3.4) }": "needs the argument address",
        }.items():
            self.assert_error(cause, "loops", folder(text))
        self.assert_error(
            "--where: expected a field", "reach", OFFICE, "--from", "core:staff", "--where", "ip.dest == 1"
        )
        emptied = self.answer(
            "loops", folder({"a.sefl": "box a { input 0 noop }", "b.sefl": "", "links": ""})
        )
        self.assertEqual(sum("is empty" in text for text in emptied["assumptions"]), 2)
        twice = folder({"a.policy": "isolated where l4.dst == 22\n  where ip.proto == tcp"}) / "a.policy"
        self.assert_error("a.policy:2: a flow has only one 'where'", "check", OFFICE, twice)
        self.assert_error("staff, servers, up", "reach", OFFICE, "--from", "core:stuff")


class Properties(NetCase):
    def test_a_tunnel_whose_mtu_drops_packets(self):
        path = folder("""box a { input 0 { use ipip.encap(src=10.0.0.1, dst=10.0.0.2); send 1 } }
                         box wire { input 0 { constrain ip.length <= 1500 "too long"; send 1 } }
                         box b { input 0 { use ipip.decap(dst=10.0.0.2); send 1 } }
                         link a:1 -> wire:0; link wire:1 -> b:0""")
        self.assertEqual(self.egress(path, "a:0")["b:1"]["packets"]["any_of"], [{"ip.length": ["0..1480"]}])
        self.assert_rulings(
            path,
            ["invariant ip.src, ip.dst, ip.length from a:0 to b:1"],
            ["invariant ip.dst from a:0 to wire:1"],
        )

    def test_a_nat_and_its_reply(self):
        path = folder(NAT.format("ports=1024..2047"))
        self.assertEqual(self.egress(path, "n:out"), {})
        paths = self.answer(
            "paths", path, "--from", "n:in", "--where", "ip.proto == udp", "--reply", "--arriving"
        )["paths"]
        self.assertTrue(paths)
        for found in paths:
            self.assertEqual((found["result"]["ip.src"], found["result"]["l4.src"] >> 10), ("203.0.113.1", 1))
            self.assertEqual(
                [found["then"][0]["values"][f] for f in ("ip.dst", "l4.dst")], ["ip.src", "l4.src"]
            )

    def test_a_port_collision_between_flows(self):
        policy = (
            "isolated from n:in to n:out where ip.proto == udp "
            "then from n:in to n:out where ip.proto == udp && ip.src in 10.0.0.0/8 && "
            "ip.src != in1.ip.src && ip.dst == in1.ip.dst && l4.dst == in1.l4.dst "
            "arrives l4.src == out1.l4.src"
        )
        self.assert_rulings(folder(NAT.format("unique=true")), [policy], [])
        (ruling,) = self.rulings(folder(NAT.format("unique=false")), policy)
        first = ruling["witness"][0]
        second = first["then"][0]
        self.assertNotEqual(first["example"]["ip.src"], second["example"]["ip.src"])
        self.assertEqual(first["result"]["l4.src"], second["result"]["l4.src"])

    def test_a_knock_opens_a_port(self):
        path = box(
            "if l4.dst == 7000 { remember knocked(ip.src); deliver }; recall knocked(ip.src) send 1 else fail"
        )
        self.assert_rulings(
            path,
            [
                "isolated to b:1",
                "reachable to b where l4.dst == 7000 then from b:0 to b:1",
                "reachable dropped",
            ],
            ["reachable from b:0 to b then from b:0 to b:1 where ip.src != in1.ip.src"],
        )

    def test_payloads(self):
        path = box('if payload contains "evil" fail; send 1')
        self.assertEqual(self.egress(path, "b:0", 'payload starts "an evil one"'), {})
        example = self.egress(path, "b:0", 'payload starts "an evi"')["b:1"]["example"]
        self.assertRegex(bytes.fromhex(example["payload.0"]), b"^an evi[^l]")

    def test_the_policies_of_the_example(self):
        found = self.answer("check", OFFICE, OFFICE / "office.policy")["policies"]
        self.assertEqual([each["status"] for each in found], ["holds"] * 6 + ["violated"])

    def test_waypoints_and_black_holes(self):
        path = folder("""box r { input 0 lookup ip.dst { 10.0.0.0/8 -> send fw; 10.9.0.0/16 -> send direct } }
                         box fw { input 0 send 1 } box end { input 0 send out }
                         link r:fw -> fw:0; link fw:1 -> end:0; link r:direct -> end:0""")
        around, lost = self.rulings(path, "waypoint from r:0 to end:out via fw", "no black holes from r:0")
        self.assertEqual([hop["in"] for hop in around["witness"][0]["hops"]], ["r:0", "end:0"])
        self.assertEqual((lost["witness"][0]["fate"], lost["witness"][0]["device"]), ("lost", "r"))
        self.assert_rulings(
            path,
            [
                "waypoint from r:0 to end:out via fw where ip.dst in 10.8.0.0/16",
                "no black holes from r:0 where ip.dst in 10.0.0.0/8",
            ],
            ["always from r:0 to end:out"],
        )

    def test_a_falling_ttl_hides_no_loop(self):
        self.assertEqual(
            [loop["ports"] for loop in self.answer("loops", OFFICE)["loops"]], [["core:up", "gateway:lan"]]
        )
        self.assertEqual(self.answer("loops", OFFICE, "--endless")["loops"], [])

    def test_rounds_that_differ_in_a_field_are_one_loop(self):
        path = folder("box a { input 0 { l4.dst = l4.dst ^ 1; send 0 } } link a:0 -> a:0")
        [loop] = self.answer("loops", path, "--where", "l4.dst in 4..7")["loops"]
        self.assertEqual(loop["ports"], ["a:0"])

    def test_a_tunnel_into_itself_is_not_called_free_of_loops(self):
        path = folder("box a { input 0 { use mpls.push(label=5); send 0 } } link a:0 -> a:0")
        self.assertEqual(self.net("loops", path)["status"], "unknown")

    def test_diff(self):
        after = folder(DNAT.replace("== 20", "in 20..21").replace("= 30", "= 31"))
        self.assertEqual(self.answer("diff", after, after)["status"], "same")
        found = self.answer("diff", folder(DNAT), after)["differences"]
        self.assertEqual(
            sorted((d["kind"], d["to"], d["packets"]["any_of"][0]["l4.dst"]) for d in found),
            [("only-after", "a:0", ["21"]), ("only-before", "a:1", ["21"]), ("rewritten", "a:0", ["20"])],
        )


def sums_to_ones(data):
    return sum(struct.unpack(f">{len(data) // 2}H", data)) % 0xFFFF == 0


class Output(NetCase):
    def test_the_pcap_holds_the_example(self):
        where = 'vlan == 7 && ip.dst == 8.8.8.8 && ip.proto == udp && l4.dst == 53 && payload starts "hi"'
        self.egress(box("send 1"), "b:0", where, "--pcap", "out.pcap")
        data = (SCRATCH / "out.pcap").read_bytes()
        self.assertEqual(struct.unpack(">IHH12xI8xI", data[:36]), (0xA1B2C3D4, 2, 4, 1, len(data) - 40))
        tag, packet = data[52:58], data[58:]
        self.assertEqual(
            (tag.hex(), packet[16:20], packet[22:24], packet[28:30]),
            ("810000070800", b"\10" * 4, b"\0005", b"hi"),
        )
        self.assertTrue(sums_to_ones(packet[:20]))
        self.assertTrue(sums_to_ones(packet[12:] + struct.pack(">HH", 17, len(packet) - 20)))

    def test_names_stay_text(self):
        path = folder('box "<script>\\x1b" { input 0 send 0 } link "<script>\\x1b:0" -> "<script>\\x1b:0"')
        done = clew("net", "loops", path, "--html", "page.html")
        page = (SCRATCH / "page.html").read_text()
        self.assertIn("<svg", page)
        self.assertNotIn("<script", page)
        self.assertNotIn("\x1b", page + done.stdout.decode())

    def test_a_trace_quotes_the_line_that_decided(self):
        done = clew(
            "net", "trace", OFFICE, "--from", "core:staff", "--where", "ip.dst == 10.0.2.5 && l4.dst == 23"
        )
        self.assertEqual(done.returncode, 1)
        self.assertIn("office.sefl:11: SERVERS -> send servers", done.stdout.decode())
        self.assertIn("dropped at core: the servers take only SSH and HTTPS", done.stdout.decode())


if __name__ == "__main__":
    unittest.main()
