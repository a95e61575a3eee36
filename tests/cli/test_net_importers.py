"""ASA, Click, Neutron and Linux files, and files as terminals save them."""

import json
import re
import unittest

from harness import clew
from networks import NetCase, folder

ASA = """ASA Version 9.8(2)
hostname fw
interface GigabitEthernet0/0
 nameif outside
 security-level 0
 ip address 203.0.113.1 255.255.255.0
interface GigabitEthernet0/1
 nameif inside
 security-level 100
 ip address 10.0.0.1 255.255.255.0
object network lan
 subnet 10.0.0.0 255.255.255.0
object network branch
 subnet 10.9.0.0 255.255.0.0
object network web
 host 10.0.0.80
object-group service browsing tcp
 port-object eq www
 port-object range 8080 8081
access-list from_outside extended permit tcp 198.51.100.0 255.255.255.0 object web object-group browsing log
access-list to_branch extended permit ip object lan object branch
nat (inside,outside) source static lan lan destination static branch branch
object network web
 nat (inside,outside) static 203.0.113.80
object network lan
 nat (inside,outside) dynamic interface
access-group from_outside in interface outside
route outside 0.0.0.0 0.0.0.0 203.0.113.254 1
crypto map vpn 1 match address to_branch
crypto map vpn 1 set peer 192.0.2.9
crypto map vpn interface outside
"""
OLD_ASA = (
    ASA[: ASA.index("object network")].replace("9.8(2)", "8.2(5)")
    + """access-list from_outside extended permit tcp 198.51.100.0 255.255.255.0 host 203.0.113.80 eq www
global (outside) 1 interface
nat (inside) 1 10.0.0.0 255.255.255.0
static (inside,outside) 203.0.113.80 10.0.0.80 netmask 255.255.255.255
access-group from_outside in interface outside
route outside 0.0.0.0 0.0.0.0 203.0.113.254 1
"""
)
CLICK = """define($PUBLIC 203.0.113.1);
AddressInfo(lan 10.0.0.1 10.0.0.0/24 2:0:0:0:0:1);
elementclass Card { $device, $address |
  FromDevice($device) -> Classifier(12/0800) -> Strip(14) -> CheckIPHeader -> output;
  input -> DecIPTTL -> ARPQuerier($address, lan) -> Queue -> ToDevice($device);
}
inner :: Card(eth0, lan); outer :: Card(eth1, $PUBLIC);
inner -> IPFilter(deny dst port 23 or 25, allow src net lan) -> nat;
outer -> [1] nat :: IPRewriter(pattern $PUBLIC 1024-65535 - - 0 1, drop) => outer, inner;
"""
GATEWAY = """1: lo: <LOOPBACK,UP,LOWER_UP> mtu 65536 qdisc noqueue state UNKNOWN group default qlen 1000
    inet 127.0.0.1/8 scope host lo
2: eth0: <BROADCAST,MULTICAST,UP,LOWER_UP> mtu 1500 qdisc fq_codel state UP group default qlen 1000
    inet 10.0.0.2/24 brd 10.0.0.255 scope global eth0
3: eth1: <BROADCAST,MULTICAST,UP,LOWER_UP> mtu 1500 qdisc fq_codel state UP group default qlen 1000
4: eth1.7@eth1: <BROADCAST,MULTICAST,UP,LOWER_UP> mtu 1500 qdisc noqueue state UP group default qlen 1000
    inet 10.7.0.1/24 brd 10.7.0.255 scope global eth1.7
default via 10.0.0.1 dev eth0
10.0.0.0/24 dev eth0 proto kernel scope link src 10.0.0.2
10.7.0.0/24 dev eth1.7 proto kernel scope link src 10.7.0.1
*nat
:POSTROUTING ACCEPT [0:0]
-A POSTROUTING -s 10.7.0.0/24 -o eth0 -m comment --comment "hide the guests behind the gateway" -j MASQUERADE
COMMIT
"""


def cloud():
    def port(name, address, groups, owner="compute:nova"):
        fixed = [{"ip_address": address, "subnet_id": "s1"}]
        return {
            "id": "id-" + name,
            "name": name,
            "network_id": "n1",
            "fixed_ips": fixed,
            "security_groups": groups,
            "device_owner": owner,
            "device_id": "r1",
        }

    def group(name, number, **remote):
        rule = {
            "direction": "ingress",
            "ethertype": "IPv4",
            "protocol": "tcp",
            "port_range_min": number,
            "port_range_max": number,
        }
        return {
            "id": name,
            "security_group_rules": [
                rule | remote,
                {"direction": "egress", "ethertype": "IPv4", "protocol": None},
            ],
        }

    gateway = {
        "network_id": "n0",
        "enable_snat": True,
        "external_fixed_ips": [{"ip_address": "203.0.113.2", "subnet_id": "s0"}],
    }
    listings = {
        "networks": [
            {"id": "n0", "name": "public", "router:external": True},
            {"id": "n1", "name": "private"},
        ],
        "subnets": [
            {"id": "s0", "cidr": "203.0.113.0/24", "gateway_ip": "203.0.113.1"},
            {"id": "s1", "cidr": "10.0.0.0/24", "gateway_ip": "10.0.0.1"},
        ],
        "ports": [
            port("web", "10.0.0.5", ["web"]),
            port("db", "10.0.0.6", ["db"]),
            port("", "10.0.0.1", [], "network:router_interface"),
        ],
        "routers": [{"id": "r1", "name": "edge", "external_gateway_info": gateway}],
        "floatingips": [
            {
                "id": "f1",
                "router_id": "r1",
                "floating_ip_address": "203.0.113.5",
                "fixed_ip_address": "10.0.0.5",
            }
        ],
        "security_groups": [group("web", 443), group("db", 5432, remote_group_id="web")],
    }
    return {f"{kind}.json": json.dumps({kind: items}, indent=1) for kind, items in listings.items()}


class Importers(NetCase):
    def trace(self, path, start, src, dst, port=80):
        where = f"ip.src == {src} && ip.dst == {dst} && ip.proto == 6 && l4.dst == {port} && tcp.flags == 2"
        return self.net("trace", path, "--from", start, "--where", where, "--reply")["paths"][0]

    def assert_round_trip(self, path, start, src, dst, port, end, seen_as):
        trace = self.trace(path, start, src, dst, port)
        self.assertEqual(
            (trace["port"], trace["result"]["ip.src"], trace["result"]["ip.dst"]),
            (end, *seen_as),
            trace["reason"],
        )
        (reply,) = trace["then"]
        self.assertEqual(
            (reply["port"], reply["result"]["ip.src"], reply["result"]["ip.dst"]),
            (start, dst, src),
            reply["reason"],
        )
        self.assertEqual(reply["result"]["l4.dst"], trace["example"]["l4.src"])

    def test_asa_of_both_generations(self):
        for text in (ASA, OLD_ASA):
            path = folder({"fw.cfg": text})
            self.assert_round_trip(
                path, "fw:inside", "10.0.0.7", "8.8.8.8", 80, "fw:outside", ("203.0.113.1", "8.8.8.8")
            )
            self.assert_round_trip(
                path,
                "fw:outside",
                "198.51.100.7",
                "203.0.113.80",
                80,
                "fw:inside",
                ("198.51.100.7", "10.0.0.80"),
            )
            self.assertEqual(
                self.trace(path, "fw:Gi0/0", "198.51.100.7", "203.0.113.80", 22)["fate"], "dropped"
            )
            self.assertNotIn(
                "fw:inside", self.egress(path, "fw:outside", "ip.proto != 50 && ip.dst != 203.0.113.80")
            )

    def test_two_asas_with_a_tunnel(self):
        far = (
            ASA.replace("hostname fw", "hostname far")
            .replace("10.0.0.", "10.9.0.")
            .replace("10.9.0.0 255.255.0.0", "10.0.0.0 255.255.0.0")
        )
        far = (
            far.replace("203.0.113.1 ", "203.0.113.254 ")
            .replace("113.254 1", "113.1 1")
            .replace("192.0.2.9", "203.0.113.1")
        )
        path = folder(
            {"a": ASA.replace("192.0.2.9", "203.0.113.254"), "b": far, "links.tsv": "fw outside far outside"}
        )
        self.assert_round_trip(
            path, "fw:inside", "10.0.0.7", "10.9.0.7", 22, "far:inside", ("10.0.0.7", "10.9.0.7")
        )
        self.assertEqual(
            self.egress(path, "fw:inside", "ip.src == 10.0.0.7 && ip.dst == 10.9.0.7")["fw:outside"][
                "result"
            ]["ip.proto"],
            50,
        )

    def test_click(self):
        path = folder({"nat.click": CLICK})
        self.assert_round_trip(
            path, "nat:eth0", "10.0.0.7", "8.8.8.8", 80, "nat:eth1", ("203.0.113.1", "8.8.8.8")
        )
        self.assertEqual(self.egress(path, "nat:eth0", "l4.dst == 25 || ip.src == 10.0.1.0/24"), {})
        self.assertEqual(self.egress(path, "nat:eth1"), {})

    def test_neutron(self):
        path = folder(cloud())
        self.assert_round_trip(
            path, "public:uplink", "8.8.8.8", "203.0.113.5", 443, "private:web", ("8.8.8.8", "10.0.0.5")
        )
        self.assert_round_trip(
            path, "private:db", "10.0.0.6", "8.8.8.8", 80, "public:uplink", ("203.0.113.2", "8.8.8.8")
        )
        self.assert_round_trip(
            path, "private:web", "10.0.0.5", "10.0.0.6", 5432, "private:db", ("10.0.0.5", "10.0.0.6")
        )
        self.assertNotIn("private:db", self.egress(path, "public:uplink", "ip.proto == 6"))
        self.assertEqual(self.egress(path, "private:db", "ip.src == 10.0.0.5"), {})

    def test_formats_share_a_folder(self):
        path = folder({"gw.txt": GATEWAY, "fw.txt": ASA, "links.tsv": "gw\teth0\tfw\tinside\n"})
        self.assert_round_trip(
            path, "gw:eth1.7", "10.7.0.9", "8.8.8.8", 80, "fw:outside", ("203.0.113.1", "8.8.8.8")
        )
        self.assertIn("fw:outside", self.egress(path, "gw:eth1", "vlan == 7"))
        self.assertEqual(self.egress(path, "gw:eth1", "vlan == 8"), {})

    def test_saved_sessions_read_as_clean_files(self):
        def wrapped(text):
            return "".join(
                line[at : at + 80] + "\n" for line in text.splitlines() for at in range(0, len(line), 80)
            )

        for name, text, start, prompt in [
            ("fw", ASA, "fw:outside", "fw# show run"),
            ("gw", GATEWAY, "gw:eth1.7", "root@gw:~# sh dump"),
        ]:
            lines = text.splitlines(keepends=True)
            clean = self.egress(folder({name: text}), start)
            for saved in [
                text.replace("\n", "\r\n"),
                "\0\0" + text,
                text.encode("utf-16"),
                wrapped(text),
                f"Authorised use only\n{prompt}\n{text}{prompt.split()[0]} \n",
                "".join(
                    [
                        *lines[:4],
                        "<--- More --->\r              \r",
                        *lines[4:9],
                        " --More-- \b\b\b\b\b\b\b\b\b        \b\b\b\b\b\b\b\b\b",
                        *lines[9:],
                    ]
                ),
            ]:
                with self.subTest(saved=saved):
                    self.assertEqual(self.egress(folder({name: saved}), start), clean)

    def test_what_is_not_understood_names_its_line(self):
        for name, text, place in [
            ("fw", ASA.replace(" security-level 100", " policy-route route-map x"), "fw:9"),
            ("fw", ASA.replace("object web object-group", "object www object-group"), "fw:20"),
            ("gw", GATEWAY.replace("-j MASQUERADE", "-m u32 --u32 0=0 -j MASQUERADE"), "gw:13"),
            ("gw", GATEWAY.replace("default via", "default encap mpls 7 via"), "gw:8"),
            ("n.click", CLICK.replace("DecIPTTL", "Mystery"), "n.click:5"),
        ]:
            path = folder({name: text})
            self.assert_error(place + ": not understood", "pairs", path)
            self.assertEqual(len(self.net("pairs", path, "--keep-going")["skipped"]), 1)
        self.assert_error("trunks", "pairs", folder(cloud() | {"t.json": '{"trunks": [{"id": "t"}]}'}))
        self.assert_error("notes:1", "pairs", folder({"gw": GATEWAY, "notes": "hello"}))

    def test_an_example_is_a_plain_syn_where_one_will_do(self):
        path = folder({"gw": GATEWAY})
        for command in [["reach"], ["trace", "--reply"]]:
            words = ["--from", "gw:eth0", "--where", "ip.dst == 10.7.0.9"]
            examples = re.findall(
                r"(?:example|packet) +(.*)", clew("net", *command, path, *words).stdout.decode()
            )
            self.assertIn("ip.proto=6", examples[0])
            self.assertNotIn("tcp.flags", examples[0])

    def test_a_rate_limit_goes_both_ways(self):
        rules = "*filter\n:FORWARD DROP [0:0]\n-A FORWARD -m limit --limit 1/s -j ACCEPT\nCOMMIT\n"
        result = self.answer(
            "paths", folder({"gw": GATEWAY + rules}), "--from", "gw:eth0", "--where", "ip.dst == 10.7.0.9"
        )
        self.assertLessEqual(
            {"gw:eth1.7", "the policy of FORWARD"},
            {each["port"] or each["reason"] for each in result["paths"]},
        )
        self.assertTrue(any("limit" in each and "gw:17" in each for each in result["assumptions"]))


if __name__ == "__main__":
    unittest.main()
