"""Single settings of ASA, Click, Neutron and Linux files, and what each changes."""

import json
import unittest

from networks import NetCase, folder
from test_net_importers import ASA, CLICK, cloud


class Settings(NetCase):
    def test_an_asa_inspects_only_by_a_policy_in_use(self):
        config = ASA + "policy-map p\n class inspection_default\n  inspect icmp\n"
        ping = "ip.dst == 8.8.8.8 && ip.proto == icmp && icmp.type == 8"
        for more, status in {"": "unreachable", "service-policy p global\n": "reachable"}.items():
            path = folder({"fw.cfg": config + more})
            # Only a source that lies inside gets a reply, and trace must find one.
            found = self.net("trace", path, "--from", "fw:inside", "--where", ping, "--reply")
            self.assertEqual(found["status"], status)

    def test_an_asa_keeps_the_last_list_of_an_interface(self):
        more = "access-list none extended deny ip any any\naccess-group none in interface outside\n"
        path = folder({"fw.cfg": ASA + more})
        self.assertEqual(self.egress(path, "fw:outside", "ip.dst == 203.0.113.80"), {})

    def test_what_an_asa_never_passes(self):
        path = folder({"fw.cfg": ASA + "access-list from_outside extended permit ip any any\n"})
        self.assertIn(
            "fw:inside", self.egress(path, "fw:outside", "ip.dst == 203.0.113.80 && ip.proto == udp")
        )
        for where in "ip.src in {127.0.0.1, 224.0.0.1}", "ip.dst == 10.0.0.255", "l4.dst == 0":
            self.assertEqual(self.egress(path, "fw:outside", f"ip.proto == udp && {where}"), {}, where)

    def test_an_asa_lets_back_only_what_it_tracks(self):
        path = folder({"fw.cfg": ASA})
        flow = "reachable from fw:inside where ip.src == 10.0.0.80 && ip.dst == 8.8.8.8 && ip.proto == {}"
        flow += " then reply to fw:inside"
        self.assert_rulings(path, [flow.format("udp")], [flow.format("esp")])

    def test_a_control_plane_list_stops_ike_but_not_ssh(self):
        config = (
            ASA + "crypto ikev2 enable outside\nssh 0 0 outside\naccess-list cp extended deny ip any any\n"
        )
        ssh, ike = (
            f"reachable from fw:outside to fw where ip.proto in {{tcp, udp}} && l4.dst == {port}"
            for port in (22, 500)
        )
        self.assert_rulings(folder({"fw.cfg": config}), [ssh, ike], [])
        config += "access-group cp in interface outside control-plane\n"
        self.assert_rulings(folder({"fw.cfg": config}), [ssh], [ike])

    def test_an_asa_answers_arp_for_mapped_addresses_unless_told_not_to(self):
        files = {
            "isp.route": "203.0.113.0/24 dev eth0 src 203.0.113.254\ndefault dev eth1\n",
            "links.tsv": "fw outside isp eth0",
        }
        for config, arrives in {
            ASA: True,
            ASA.replace("static 203.0.113.80", "static 203.0.113.80 no-proxy-arp"): False,
            ASA + "sysopt noproxyarp outside\n": False,
        }.items():
            found = self.egress(folder(files | {"fw.cfg": config}), "isp:eth1", "ip.dst == 203.0.113.80")
            self.assertEqual("fw:inside" in found, arrives)

    def test_an_asa_with_vxlan(self):
        def config(own, peer, segment):
            return f"""interface Gi0/0\n nve-only\n nameif core\n ip address 192.0.2.{own} 255.255.255.0
interface Gi0/1\n nameif inside\n ip address 10.0.{own}.1 255.255.255.0
nve 1\n encapsulation vxlan\n source-interface core\n peer ip 192.0.2.{peer}
interface vni1\n nameif overlay\n segment-id {segment}\n vtep-nve 1\n ip address 10.9.0.{own} 255.255.255.0
route overlay 10.0.{peer}.0 255.255.255.0 10.9.0.{peer}
access-list all extended permit ip any any\naccess-group all global\n"""

        for segment, arrives in {7: True, 8: False}.items():
            path = folder(
                {"a.cfg": config(1, 2, 7), "b.cfg": config(2, 1, segment), "links.tsv": "a core b core"}
            )
            found = self.egress(path, "a:inside", "ip.src == 10.0.1.5 && ip.dst == 10.0.2.5")
            self.assertEqual([found["a:core"]["result"][each] for each in ("l4.dst", "vxlan.vni")], [4789, 7])
            self.assertEqual("b:inside" in found, arrives)
        self.assertNotIn("a:inside", self.egress(path, "a:core", "ip.dst == 10.0.1.5"))

        paired = "proxy paired\n internal-port 2000\n internal-segment-id 800\n"
        paired += " external-port 2001\n external-segment-id"
        text = (
            config(1, 2, 801).replace("segment-id", paired) + "same-security-traffic permit intra-interface\n"
        )
        found = self.egress(folder({"a.cfg": text}), "a:core", "l4.dst == 2000")["a:core"]["result"]
        self.assertEqual(
            [found[each] for each in ("ip.dst", "l4.dst", "vxlan.vni")], ["192.0.2.2", 2001, 801]
        )

    def test_a_port_that_may_use_any_address_does_not_take_all(self):
        files = cloud()
        ports = json.loads(files["ports.json"])["ports"]
        address = {"ip_address": "203.0.113.9", "subnet_id": "s0"}
        vpn = {"id": "vpn", "name": "vpn", "network_id": "n0", "fixed_ips": [address]}
        ports.append(vpn | {"allowed_address_pairs": [{"ip_address": "0.0.0.0/0"}]})
        path = folder(files | {"ports.json": json.dumps({"ports": ports})})
        self.assertIn("public:uplink", self.egress(path, "private:db", "ip.dst == 8.8.8.8"))
        self.assertNotIn("private:web", self.egress(path, "public:uplink", "ip.src == 127.0.0.1"))

    def test_clicks_own_tcp_stack(self):
        config = """FromDevice(eth0) -> Strip(14) -> CheckIPHeader -> TCPDemux -> con :: TCPConn
                -> app :: BufferConverter;
            app -> Queue -> [1] con [1] -> Unqueue(ACTIVE {})
                -> EtherEncap(0x0800, 2:0:0:0:0:1, 2:0:0:0:0:2) -> ToDevice(eth0);"""
        flows = [
            "from n:eth0 to n where ip.proto == tcp",
            "from n:app to n:eth0",
            "from n:eth0 to n where ip.proto == udp",
        ]
        policies = [f"reachable {flow}" for flow in flows]
        self.assert_rulings(folder({"n.click": config.format("true")}), policies[:2], policies[2:])
        self.assert_rulings(folder({"n.click": config.format("false")}), policies[:1], policies[1:])

    def test_names_may_be_in_upper_case(self):
        path = folder(
            {
                "A.SEFL": "box a { input 0 send 1 }",
                "NAT.CLICK": CLICK,
                "LINKS.TSV": "a\t 1 \tnat\teth0",
                "NAT.LOG": "",
            }
        )
        self.assertIn("NAT:eth1", self.egress(path, "a:0"))
        self.assertIn("NAT.LOG is empty", " ".join(self.answer("pairs", path)["assumptions"]))

    def test_click_reads_payloads(self):
        config = """FromDevice(in) -> Strip(14) -> CheckIPHeader -> kind :: IPClassifier(tcp, udp);
            kind[1] -> Classifier(28/4869) -> Unstrip(14) -> ToDevice(hi);
            kind -> StripIPHeader -> StripTCPHeader -> Classifier(0/505554) -> body :: Search("--");
            elementclass Restore { input -> UnstripAnno -> UnstripTCPHeader -> Unstrip(34) -> output }
            body => (input -> Restore -> ToDevice(found)), (input -> Restore -> ToDevice(none));"""
        path = folder({"ids.click": config})
        for protocol, start, ports in [
            ("udp", "Hi", {"hi"}),
            ("udp", "Ho", set()),
            ("tcp", "GET", set()),
            ("tcp", "PUT--", {"found"}),
            ("tcp", "PUT", {"found", "none"}),
        ]:
            where = f'ip.proto == {protocol} && payload starts "{start}"'
            self.assertEqual(set(self.egress(path, "ids:in", where)), {f"ids:{each}" for each in ports})

    def test_the_far_end_of_a_tunnel_takes_all(self):
        files = {"links.tsv": "a wg0 b wg0\n"}
        for n, name in enumerate("ab", 1):
            files[f"{name}.route"] = f"10.0.{n}.0/24 dev eth0 src 10.0.{n}.1\n10.0.0.0/16 dev wg0\n"
        self.assertIn("b:eth0", self.egress(folder(files), "a:eth0", "ip.dst == 10.0.2.5"))

    def test_linux_takes_its_own_source_only_if_told_to(self):
        routes = "10.0.0.0/24 dev eth0 src 10.0.0.1\n10.0.1.0/24 dev eth1 src 10.0.1.1\n"
        for value, ports in enumerate([set(), {"gw:eth1"}]):
            path = folder({"gw.route": routes, "gw.sysctl": f"net.ipv4.conf.eth0.accept_local = {value}\n"})
            self.assertEqual(
                set(self.egress(path, "gw:eth0", "ip.src == 10.0.0.1 && ip.dst == 10.0.1.5")), ports
            )


if __name__ == "__main__":
    unittest.main()
