"""Cisco IOS configurations and tables."""

import textwrap
import unittest

from networks import NetCase, folder

CONFIG = """\
Building configuration...
version 15.2
hostname core
!
interface GigabitEthernet0/1
 switchport
 switchport mode access
 switchport access vlan 10
!
interface GigabitEthernet0/2
 switchport
 switchport trunk allowed vlan 10,20
 switchport trunk allowed vlan add 30-31
 switchport mode trunk
!
interface GigabitEthernet0/3
 switchport
 switchport mode trunk
!
interface GigabitEthernet0/4
 no ip address
!
interface GigabitEthernet0/4.5
 encapsulation dot1Q 50
 ip address 192.0.2.1 255.255.255.0
 ip access-group FROM-OUTSIDE in
 ip mtu 1400
!
interface Vlan10
 ip address 10.0.10.1 255.255.255.0
 ip verify unicast source reachable-via rx
!
interface Vlan20
 ip address 10.0.20.1 255.255.255.0
 ip access-group 7 out
!
ip route 0.0.0.0 0.0.0.0 192.0.2.2
ip route 0.0.0.0 0.0.0.0 10.0.20.9 200
access-list 7 deny   10.0.0.128 0.0.255.1
access-list 7 permit any
ip access-list extended FROM-OUTSIDE
 deny   tcp any any eq netbios-ss 445 log
 permit tcp 198.51.100.0 0.0.0.255 range 1024 65535 host 10.0.20.5 range ftp-data telnet log-input
 permit tcp any any established
 permit icmp any any echo-reply
end
"""
CEF = """\
Prefix               Next Hop             Interface
0.0.0.0/0            192.0.2.2            GigabitEthernet0/4.5
10.0.10.0/24         attached             Vlan10
10.0.10.1/32         receive              Vlan10
10.0.20.0/24         attached             Vlan20
10.7.0.0/16          10.0.20.5            Vlan20
                     192.0.2.2            GigabitEthernet0/4.5
10.8.0.0/16          10.0.20.5            Vlan20
10.9.0.0/16          attached             Null0
"""
ROUTE = """\
Codes: L - local, C - connected, S - static, R - RIP, M - mobile, B - BGP
       D - EIGRP, EX - EIGRP external, O - OSPF, IA - OSPF inter area
Gateway of last resort is 192.0.2.2 to network 0.0.0.0

S*    0.0.0.0/0 [1/0] via 192.0.2.2
      10.0.0.0/8 is variably subnetted, 6 subnets, 3 masks
C        10.0.10.0/24 is directly connected, Vlan10
L        10.0.10.1/32 is directly connected, Vlan10
C        10.0.20.0/24 is directly connected, Vlan20
O IA     10.7.0.0/16 [110/2] via 10.0.20.5, 00:01:02, Vlan20
                     [110/2] via 192.0.2.2, 1d02h, GigabitEthernet0/4.5
B        10.8.0.0/16 [20/0] via 10.0.20.5, 2w3d
O        10.9.0.0/16 is a summary, 00:01:02, Null0
      192.0.2.0/24 is subnetted, 1 subnets
C        192.0.2.0 is directly connected, GigabitEthernet0/4.5
"""
ARP = """\
Protocol  Address          Age (min)  Hardware Addr   Type   Interface
Internet  10.0.10.1               -   0200.0000.0001  ARPA   Vlan10
Internet  10.0.20.5              12   0200.0000.0005  ARPA   Vlan20
Internet  10.0.20.6               0   Incomplete      ARPA
"""
MACS = """\
          Mac Address Table
-------------------------------------------
Vlan    Mac Address       Type        Ports
----    -----------       --------    -----
 All    0100.0ccc.cccc    STATIC      CPU
  20    0200.0000.0005    DYNAMIC     Gi0/3
  10    0200.0000.0007    DYNAMIC     Gi0/2
Total Mac Addresses for this criterion: 3
"""
TABLES = {"core.cfg": CONFIG, "core_route.txt": CEF, "core_arp_table.txt": ARP, "core_mac_table.txt": MACS}
STAFF = "ip.src == 10.0.10.7 && "


class Ios(NetCase):
    def ports(self, path, start, where):
        return {
            port[5:]: each["result"]["vlan"]
            for port, each in self.egress(path, f"core:{start}", where).items()
        }

    def test_routing(self):
        for table in CEF, ROUTE:
            path = folder(TABLES | {"core_route.txt": table})
            for destination, ports in {
                "8.8.8.8": {"gi0/4": 50},
                "10.0.20.5": {"gi0/3": 20},
                "10.0.20.6": {"gi0/2": 20, "gi0/3": 20},
                "10.8.1.1": {"gi0/3": 20},
                "10.7.1.1": {"gi0/3": 20, "gi0/4": 50},
                "10.9.1.1": {},
                "10.0.10.1": {},
            }.items():
                self.assertEqual(
                    self.ports(path, "GigabitEthernet0/1", f"{STAFF}ip.dst == {destination}"),
                    ports,
                    destination,
                )

    def test_filters(self):
        path = folder({"core.cfg": CONFIG})
        outside = "vlan == 50 && ip.dst == 10.0.20.5 && ip.src == 198.51.100.1 && "
        outside += "l4.src == 2000 && ip.proto == tcp && "
        for start, where, passes in [
            ("gi0/4", outside + "l4.dst == 22 && tcp.flags == 2", True),
            ("gi0/4", outside + "l4.dst == 24 && tcp.flags == 2", False),
            ("gi0/4", outside + "l4.dst == 24 && tcp.flags == 4", True),
            ("gi0/4", outside + "l4.dst in {139, 445}", False),
            ("gi0/4", "ip.proto == udp", False),
            ("gi0/4", "ip.proto == icmp && icmp.type == 0", True),
            ("gi0/4", "ip.proto == icmp && icmp.type == 8", False),
            ("gi0/4", "vlan != 50", False),
            ("gi0/1", "ip.src == 10.0.10.129 && ip.dst == 10.0.20.5", False),
            ("gi0/1", "ip.src == 10.0.10.130 && ip.dst == 10.0.20.5", True),
            ("gi0/1", "ip.src not in 10.0.10.0/24", False),
            ("gi0/1", "ip.dst == 8.8.8.8 && ip.length == 1401 && ip.flags == 2", False),
            ("gi0/1", "ip.dst == 8.8.8.8 && ip.length == 1400 && ip.flags == 2", True),
            ("gi0/1", "ip.ttl == 1", False),
        ]:
            self.assertEqual(bool(self.ports(path, start, where)), passes, where)

    def test_bridging(self):
        path = folder(TABLES)
        self.assertEqual(self.ports(path, "gi0/1", "eth.dst == 0200.0000.0007"), {"gi0/2": 10})
        self.assertEqual(self.ports(path, "gi0/1", "eth.dst == 0200.0000.0008"), {"gi0/2": 10, "gi0/3": 10})
        self.assertEqual(
            self.ports(path, "gi0/1", "eth.dst == 0200.0000.0001 && ip.dst == 8.8.8.8"), {"gi0/4": 50}
        )
        self.assertEqual(self.ports(path, "gi0/2", "vlan == 31"), {"gi0/3": 31})
        tree = "VLAN0031\n  Spanning tree enabled protocol ieee\n"
        tree += "Gi0/2  Root FWD 4  128.2  P2p\nGi0/3  Altn BLK 4  128.3  P2p\n"
        self.assertEqual(self.ports(folder(TABLES | {"core_stp.txt": tree}), "gi0/2", "vlan == 31"), {})

    def test_only_the_next_hop_on_a_segment_takes_a_packet(self):
        peer = "interface Gi0/0.1\n encapsulation dot1q 50\n ip address 192.0.2.{} 255.255.255.0\n"
        peer += "ip route 0.0.0.0 0.0.0.0 192.0.2.1\n"
        links = "core\tgi0/4\ta\tGi0/0\ncore\tgi0/4\tb\tGi0/0\n"
        files = {"core.cfg": CONFIG, "a.cfg": peer.format(2), "b.cfg": peer.format(3), "links.tsv": links}
        loops = self.answer("loops", folder(files))["loops"]
        self.assertEqual([sorted(loop["ports"]) for loop in loops], [["a:gi0/0", "core:gi0/4"]])

    def test_ipv6_and_policy_routing(self):
        path = folder({"core.cfg": textwrap.dedent("""\
            ipv6 unicast-routing
            interface Gi0/1
             ip address 10.0.1.1 255.255.255.0
             ip policy route-map WEB
             ipv6 address 2001:DB8:1::1/64
             ipv6 traffic-filter SIX in
            interface Gi0/2
             ip address 10.0.2.1 255.255.255.0
             ipv6 address 2001:DB8:2::1/64
            ipv6 route ::/0 2001:DB8:2::2
            ipv6 access-list SIX
             sequence 20 permit tcp 2001:DB8:1::/64 any
             sequence 10 deny tcp any any eq 23
            access-list 100 permit tcp any any eq www
            route-map WEB permit 10
             match ip address 100
             set ip next-hop 10.0.2.9
            """)})  # fmt: skip
        for where, ports in {
            "ip.dst == 2001:db8:9::1 && l4.dst == 22 && ip.proto == tcp": {"gi0/2": 0},
            "ip.dst == 2001:db8:9::1 && l4.dst == 23 && ip.proto == tcp": {},
            "ip.dst == 8.8.8.8 && l4.dst == 80": {"gi0/2": 0},
            "ip.dst == 8.8.8.8 && l4.dst == 81": {},
        }.items():
            self.assertEqual(self.ports(path, "gi0/1", where), ports, where)

    def test_an_ipv6_table_alone(self):
        table = "2001:DB8::/32\n  nexthop FE80::1 Gi0/1\n2001:DB8:1::/48\n  attached to Gi0/2\n"
        path = folder({"core_cef6.txt": table})
        self.assertEqual(self.ports(path, "gi0/1", "ip.dst == 2001:db8:1::5"), {"gi0/2": 0})

    def test_a_managed_switch_only_bridges(self):
        ports = "".join(f"interface Gi0/{n}\n switchport mode access\n" for n in (1, 2))
        path = folder({"core.cfg": ports + "interface Vlan1\n ip address 10.0.0.2 255.0.0.0\n"})
        self.assertEqual(self.ports(path, "gi0/1", "ip.dst == 8.8.8.8"), {"gi0/2": 0})

    def test_ports_of_a_switch(self):
        ports = "interface Gi0/1\ninterface Gi0/2\n"
        managed = "interface Vlan1\n ip address 10.0.0.2 255.0.0.0\n"
        second = "interface Vlan2\n ip address 8.0.0.2 255.0.0.0\nip default-gateway 10.0.0.1\n"
        for config, expected in {
            ports + managed: {"gi0/2": 0},
            ports + managed + second: {"gi0/2": 0},
            "vlan 1\n state suspend\n" + ports + managed: {},
            ports + " ip access-group 1 out\naccess-list 1 deny any\n" + managed: {},
            ports + " switchport mode trunk\nvlan dot1q tag native\n" + managed: {"gi0/2": 1},
        }.items():
            found = self.ports(folder({"core.cfg": config}), "gi0/1", "vlan == 0 && ip.dst == 8.8.8.8")
            self.assertEqual(found, expected, config)

    def test_what_a_router_does_not_forward(self):
        config = """\
 version 15.2
 ip route 0.0.0.0 0.0.0.0 10.0.2.2
 ipv6 unicast-routing
 interface Gi0/1
  ip address 10.0.1.1 255.255.255.0
 interface Gi0/2
  ip address 10.0.9.1 255.255.255.0
  ip address 10.0.2.1 255.255.255.0
  ipv6 address 2001:db8::1/64
"""
        path = folder({"core.cfg": config})
        self.assertEqual(self.ports(path, "gi0/1", "ip.dst == 10.0.9.1"), {"gi0/2": 0})
        for address in ["10.0.2.255", "127.0.0.1", "224.0.0.5", "255.255.255.255", "2001:db8::5"]:
            self.assertEqual(self.ports(path, "gi0/1", f"ip.dst == {address}"), {}, address)

    def test_a_route_with_no_next_hop(self):
        for link, setting, arrives in [
            ("Serial0/0", "", True),
            ("Gi0/2", "", True),
            ("Gi0/2", " no ip proxy-arp\n", False),
        ]:
            files = {"links.tsv": f"a {link} b {link}\n"}
            for n, name in enumerate("ab", 1):
                files[f"{name}.cfg"] = (
                    f"interface Gi0/1\n ip address 10.0.{n}.1 255.255.255.0\n"
                    f"interface {link}\n ip address 10.0.0.{n} 255.255.255.252\n{setting}"
                    f"ip route 0.0.0.0 0.0.0.0 {link}\n"
                )
            path = folder(files)
            self.assertEqual("b:gi0/1" in self.egress(path, "a:gi0/1", "ip.dst == 10.0.2.5"), arrives)
            # ARP finds no router that would send the packet back.
            self.assertEqual(self.answer("loops", path)["status"] == "loops", link == "Serial0/0")

    def test_a_line_that_takes_one_back_is_an_error(self):
        for line in [
            "no access-list 7",
            "no ip route 0.0.0.0 0.0.0.0",
            "interface Vlan20\n no ip access-group out",
        ]:
            self.assert_error("not changes to them", "loops", folder({"core.cfg": f"{CONFIG}{line}\n"}))
        self.answer("loops", folder({"core.cfg": "no access-list 7\n" + CONFIG}))

    def test_a_saved_session_is_the_same_as_clean_files(self):
        config = CONFIG.replace("GigabitEthernet0/1\n", "Gi0/1\n").replace(
            "!\n", "!\nbanner motd ^C\nip nat me\n^C\n", 1
        )
        outputs = {"show run": config, "sh ip cef": CEF, "sh arp": ARP, "show mac address-table": MACS}
        lines = "".join(f"core#{command}\n{text}" for command, text in outputs.items()).splitlines()
        rows = [line[at : at + 80] for line in lines for at in range(0, len(line), 80)]
        pager = " --More-- " + "\b" * 9 + " " * 8 + "\b" * 9
        session = (
            "\r\n".join(pager + row if i % 9 == 8 else row + "\0" for i, row in enumerate(rows)) + "\r\ncore#"
        )
        self.assertEqual(
            self.answer("diff", folder(TABLES), folder({"putty.log": session}))["status"], "same"
        )

    def test_what_is_not_understood_is_an_error_or_listed(self):
        for old, new in {
            " ip mtu 1400": " ip nat enable",
            " permit tcp any any established": " evaluate SESSIONS",
        }.items():
            path = folder({"core.cfg": CONFIG.replace(old, new)})
            line = CONFIG.splitlines().index(old) + 1
            self.assert_error(f"core.cfg:{line}: not understood", "loops", path)
            self.assertEqual(
                [each["line"] for each in self.answer("loops", path, "--keep-going")["skipped"]], [line]
            )
        self.assert_error("add its `show ip cef`", "loops", folder({"core.cfg": CONFIG + "router ospf 1\n"}))


if __name__ == "__main__":
    unittest.main()
