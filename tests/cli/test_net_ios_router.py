"""An IOS router: NAT, object groups, and which routes count."""

import unittest

from networks import NetCase, folder

EDGE = """\
hostname core
interface Gi0/1
 ip address 10.0.1.1 255.255.255.0
 ip nat inside
interface Gi0/2
 ip address 203.0.113.1 255.255.255.0
 ip nat outside
interface Gi0/3
 ip address 198.51.100.1 255.255.255.0
 ip nat outside
interface Gi0/4
 ip address 10.0.4.1 255.255.255.0
ip route 0.0.0.0 0.0.0.0 203.0.113.254
ip route 9.0.0.0 255.0.0.0 198.51.100.254
access-list 101 deny ip any 172.16.0.0 0.0.255.255
access-list 101 permit ip 10.0.0.0 0.0.255.255 any
"""
OVERLOAD = "ip nat inside source list 101 interface GigabitEthernet0/2 overload\n"
GROUPS = """\
object-group network DNS
 description resolvers
 host 8.8.8.8
object-group network SERVERS
 10.0.4.0 255.255.255.128
 range 7.0.0.5 7.0.0.9
 group-object DNS
object-group service WEB
 tcp source gt 1023 eq www
 tcp-udp range 53 54
 icmp echo
 gre
ip access-list extended OUT
 permit object-group WEB any object-group SERVERS
 permit udp object-group DNS any eq ntp
interface Gi0/1
 ip access-group OUT in
"""


class Router(NetCase):
    def result(self, config, start, src, dst, more="ip.proto == tcp && l4.src == 2000 && l4.dst == 80"):
        """The port, and the two ends as the packet leaves."""
        where = f"ip.src == {src} && ip.dst == {dst} && {more}"
        (path,) = self.net(
            "trace", folder({"core.cfg": config}), "--from", f"core:{start}", "--where", where
        )["paths"]
        if path["fate"] != "left":
            return path["fate"]
        return "{} {ip[src]}:{l4[src]} {ip[dst]}:{l4[dst]}".format(
            path["port"][5:],
            **{h: {end: path["result"][f"{h}.{end}"] for end in ("src", "dst")} for h in ("ip", "l4")},
        )

    def test_nat_with_ports(self):
        config = EDGE + OVERLOAD + "ip nat inside source static tcp 10.0.1.8 8080 interface Gi0/2 80\n"
        for start, src, dst, expected in [
            ("gi0/1", "10.0.1.7", "8.8.8.8", "gi0/2 203.0.113.1:2000 8.8.8.8:80"),
            ("gi0/1", "10.0.1.7", "172.16.0.1", "gi0/2 10.0.1.7:2000 172.16.0.1:80"),
            ("gi0/1", "10.0.1.7", "10.0.4.7", "gi0/4 10.0.1.7:2000 10.0.4.7:80"),
            ("gi0/4", "10.0.4.7", "8.8.8.8", "gi0/2 10.0.4.7:2000 8.8.8.8:80"),
            ("gi0/2", "8.8.8.8", "203.0.113.1", "gi0/1 8.8.8.8:2000 10.0.1.8:8080"),
            # NAT is no firewall, and does not turn packets round.
            ("gi0/2", "8.8.8.8", "10.0.1.7", "gi0/1 8.8.8.8:2000 10.0.1.7:80"),
            ("gi0/1", "10.0.1.7", "203.0.113.1", "delivered"),
        ]:
            self.assertEqual(self.result(config, start, src, dst), expected)
        out = "from core:gi0/1 to core:gi0/2 where ip.src in 10.0.1.0/24 && ip.dst == 8.8.8.8"
        out += " && ip.proto == udp"
        self.assert_rulings(
            folder({"core.cfg": config}),
            [
                f"reachable {out} then reply to core:gi0/1"
                " arrives ip.dst == in1.ip.src && l4.dst == in1.l4.src",
                f"isolated {out} then {out} && ip.src != in1.ip.src && l4.dst == in1.l4.dst"
                " arrives l4.src == out1.l4.src",
            ],
            ["reachable from core:gi0/2 to core:gi0/1 where ip.dst == 203.0.113.1 && l4.dst != 80"],
        )

    def test_lists_see_the_outside_addresses_on_the_outside(self):
        config = EDGE + "ip nat inside source static network 10.0.1.64 203.0.113.128 /26\n"
        config += "interface Gi0/2\n ip access-group 102 in\n ip access-group 3 out\n"
        config += "access-list 102 permit ip any host 203.0.113.130\naccess-list 3 permit 203.0.113.130\n"
        self.assertEqual(
            self.result(config, "gi0/2", "8.8.8.8", "203.0.113.130"), "gi0/1 8.8.8.8:2000 10.0.1.66:80"
        )
        self.assertEqual(
            self.result(config, "gi0/1", "10.0.1.66", "8.8.8.8"), "gi0/2 203.0.113.130:2000 8.8.8.8:80"
        )
        self.assertEqual(self.result(config, "gi0/1", "10.0.1.67", "8.8.8.8"), "dropped")
        peer = "interface Gi0/1\n ip address 203.0.113.254 255.255.255.0\n"
        peer += "interface Gi0/2\n ip address 8.0.0.1 255.0.0.0\n"
        for option, arrives in {"/26": True, "/26 no-alias": False}.items():
            files = {
                "core.cfg": config.replace("/26", option),
                "isp.cfg": peer,
                "links.tsv": "core gi0/2 isp gi0/1",
            }
            self.assertEqual("core:gi0/1" in self.egress(folder(files), "isp:gi0/2"), arrives)

    def test_nat_by_the_way_out(self):
        config = EDGE
        for port in "Gi0/2", "Gi0/3":
            config += f"ip nat inside source route-map {port[-1]} interface {port} overload\n"
            config += f"route-map {port[-1]} permit 10\n match ip address 101\n match interface {port}\n"
        self.assertEqual(
            self.result(config, "gi0/1", "10.0.1.7", "8.8.8.8"), "gi0/2 203.0.113.1:2000 8.8.8.8:80"
        )
        self.assertEqual(
            self.result(config, "gi0/1", "10.0.1.7", "9.9.9.9"), "gi0/3 198.51.100.1:2000 9.9.9.9:80"
        )

    def test_a_pool_lends_whole_addresses(self):
        config = (
            EDGE
            + "ip nat pool P 192.0.2.8 192.0.2.8 prefix-length 24\nip nat inside source list 101 pool P\n"
        )
        out, back = "from core:gi0/1 to core:gi0/2 where ip.dst == 8.8.8.8", "from core:gi0/2 to core:gi0/1"
        first = f"reachable {out} && ip.src == 10.0.1.7 arrives ip.src == 192.0.2.8 then"
        self.assert_rulings(
            folder({"core.cfg": config}),
            [f"{first} {back} where ip.src == 7.7.7.7 && ip.dst == 192.0.2.8 arrives ip.dst == 10.0.1.7"],
            [f"reachable {back} where ip.dst == 192.0.2.8", f"{first} {out} && ip.src == 10.0.1.8"],
        )

    def test_a_rotary_pool_takes_tcp(self):
        config = EDGE + OVERLOAD + "ip nat pool P 10.0.1.8 10.0.1.9 netmask 255.255.255.0 type rotary\n"
        config += "access-list 5 permit any\nip nat inside destination list 5 pool P\n"
        flow = "reachable from core:gi0/2 to core:gi0/1 where ip.src == 8.8.8.8 && ip.dst == 203.0.113.1"
        self.assert_rulings(
            folder({"core.cfg": config}),
            [f"{flow} arrives ip.dst == 10.0.1.9 then reply arrives ip.src == 203.0.113.1"],
            [f"{flow} && ip.proto == udp"],
        )

    def test_nat_of_an_outside_source(self):
        config = EDGE + "ip nat outside source static 9.9.9.9 10.0.9.9 add-route\n"
        self.assertEqual(
            self.result(config, "gi0/1", "10.0.1.7", "10.0.9.9"), "gi0/3 10.0.1.7:2000 9.9.9.9:80"
        )
        self.assertEqual(
            self.result(config, "gi0/3", "9.9.9.9", "10.0.1.7"), "gi0/1 10.0.9.9:2000 10.0.1.7:80"
        )

    def test_object_groups(self):
        config = EDGE + GROUPS
        for text in config, config.replace("\n ", "\n"):
            self.assert_rulings(
                folder({"core.cfg": text}),
                *(
                    [f"reachable from core:gi0/1 where {where}" for where in group]
                    for group in (
                        [
                            "ip.dst == 8.8.8.8 && ip.proto == tcp && l4.dst == 80",
                            "ip.dst == 10.0.4.127 && ip.proto == udp && l4.dst == 54",
                            "ip.dst == 7.0.0.9 && ip.proto == gre",
                            "ip.src == 8.8.8.8 && ip.dst == 1.1.1.1",
                        ],
                        [
                            "ip.proto == tcp && l4.dst == 80 && l4.src < 1024",
                            "ip.proto == icmp && icmp.type != 8",
                            "ip.dst in {10.0.4.128, 7.0.0.10} && l4.dst != 123",
                        ],
                    )
                ),
            )
        self.assert_error(
            "'DNS' is not an object group", "pairs", folder({"a": config.replace("network DNS", "network D")})
        )

    def test_link_local_packets_stay_on_their_link(self):
        config = EDGE + "ipv6 unicast-routing\nipv6 route ::/0 2001:db8:2::2\n"
        config += "".join(f"interface Gi0/{n}\n ipv6 address 2001:db8:{n}::1/64\n" for n in (1, 2))
        path = folder({"core.cfg": config})
        for source, passes in {
            "2001:db8:1::7": True,
            "fe80::7": False,
            "ff02::1": False,
            "::1": False,
        }.items():
            self.assertEqual(bool(self.egress(path, "core:gi0/1", f"ip.src == {source}")), passes, source)

    def test_a_route_goes_with_the_ports_under_it(self):
        backup = "ip route 8.0.0.0 255.0.0.0 10.5.0.2\nip route 8.0.0.0 255.0.0.0 10.0.4.2 200\n"
        for upper, lower in {
            "Gi0/5.5\n encapsulation dot1q 5": "",
            "Port-channel1": " channel-group 1 mode on\n",
            "Vlan5": " switchport access vlan 5\n",
        }.items():
            config = f"{EDGE}{backup}interface {upper}\n ip address 10.5.0.1 255.255.255.0\n"
            config += f"interface Gi0/5\n{lower}"
            self.assertRegex(self.result(config, "gi0/1", "10.0.1.7", "8.8.8.8"), "^(gi0/5|po1) ")
            self.assertRegex(self.result(config + " shutdown\n", "gi0/1", "10.0.1.7", "8.8.8.8"), "^gi0/4 ")

    def test_policy_routing_needs_a_neighbour(self):
        config = EDGE + "interface Gi0/1\n ip policy route-map M\nroute-map M\n set ip next-hop "
        for hops, port in {"9.9.9.9": "gi0/2", "9.9.9.9 10.0.4.2": "gi0/4"}.items():
            self.assertEqual(self.result(config + hops, "gi0/1", "10.0.1.7", "8.8.8.8")[:5], port)

    def test_own_addresses_that_the_table_leaves_out(self):
        table = "Gateway of last resort is not set\nC    10.0.4.0/24 is directly connected, Gi0/4\n"
        config = EDGE + "interface Gi0/4\n standby 1 ip 10.0.4.254\n"
        path = folder({"core.cfg": config, "core_route.txt": table})
        self.assertEqual(self.egress(path, "core:gi0/1", "ip.dst in {10.0.4.1, 10.0.4.254}"), {})

    def test_a_line_of_an_interface_counts_without_its_indentation(self):
        for line in "vrf forwarding RED", "crypto map VPN", "ip inspect FW in":
            self.assert_error(
                "not understood", "pairs", folder({"core.cfg": f"{EDGE}interface Gi0/1\n{line}\n"})
            )


if __name__ == "__main__":
    unittest.main()
