"""The ready-made models: tunnels, labels, encryption, firewalls and TCP options."""

import unittest

from networks import NetCase, folder

V4, V6 = "src=192.0.2.1, dst=192.0.2.2", "src=2001:db8::1, dst=2001:db8::2"


def chain(*steps):
    """A box for each step, from `b0:in` to the last one's `out`."""
    boxes = [f"box b{n} {{ input in {{ {step}; send out }} }}" for n, step in enumerate(steps)]
    return folder("\n".join(boxes + [f"link b{n}:out -> b{n + 1}:in" for n in range(len(steps) - 1)]))


class Models(NetCase):
    def values(self, path, last, where="ip.version == 4"):
        words = ["--from", "b0:in", "--to", f"b{last}:out", "--where", where, "--arriving"]
        return [each["values"] for each in self.answer("paths", path, *words)["paths"]]

    def test_what_comes_out_of_a_tunnel_is_what_went_in(self):
        for into, out in [
            *[(f"use ipip.encap({ends})", "use ipip.decap") for ends in (V4, V6)],
            (f"use gre.encap({V4}, key=7)", "use gre.decap(key=7)"),
            (f"use vxlan.encap({V6}, vni=9)", "use vxlan.decap(vni=9, dst=2001:db8::2)"),
            (
                "use mpls.push(label=5); use mpls.push(label=6)",
                "use mpls.swap(label=8); use mpls.pop; use mpls.pop",
            ),
            (
                f"use gre.encap({V4}); use ipip.encap({V6}); use encrypt(key=a)",
                "use decrypt(key=a); use ipip.decap; use gre.decap",
            ),
        ]:
            for version, ip in ((4, "ip"), (6, "ip6")):
                with self.subTest(into=into, version=version):
                    (values,) = self.values(chain(into, out), 1, f"ip.version == {version}")
                    fields = [
                        f"{ip}.src",
                        f"{ip}.dst",
                        f"{ip}.proto",
                        f"{ip}.length",
                        "l4.dst",
                        "eth.src",
                        "payload.0",
                    ]
                    self.assertEqual([values[field] for field in fields], fields)

    def test_a_wrong_key_or_number_opens_nothing(self):
        for into, out in [
            (f"use gre.encap({V4}, key=7)", "use gre.decap(key=8)"),
            (f"use gre.encap({V4}, key=7)", "use gre.decap"),
            (f"use vxlan.encap({V4}, vni=9)", "use vxlan.decap(vni=10)"),
            (f"use ipip.encap({V4})", "use gre.decap"),
            ("use encrypt(key=a)", "use decrypt(key=b)"),
            ("use mpls.push(label=5)", "use mpls.pop; use mpls.pop"),
        ]:
            self.assertEqual(self.values(chain(into, out), 1), [], out)

    def test_each_tunnel_costs_its_own_bytes_of_the_mtu(self):
        for model, most in [
            ("ipip.encap(", 1480),
            ("gre.encap(", 1476),
            ("gre.encap(key=1, ", 1472),
            ("vxlan.encap(vni=1, ", 1450),
        ]:
            path = chain(f"use {model}{V4}, mtu=1500)")
            (values,) = self.values(path, 0, f"ip.length == {most}")
            self.assertEqual(values["ip.length"], f"ip.length + {1500 - most}")
            self.assertEqual(self.values(path, 0, f"ip.length > {most}"), [])

    def test_encryption_hides_the_ports_from_a_filter(self):
        path = chain("use encrypt(key=a)", "constrain l4.dst != 22", "use decrypt(key=a)")
        self.assertTrue(self.values(path, 2, "l4.dst == 22"))

    def test_a_tunnel_from_outside_may_carry_anything(self):
        path = chain(
            "constrain ip.dst == 192.0.2.2; use ipip.decap; constrain ip.version == 4 && ip.dst == 10.0.0.1"
        )
        self.assertTrue(self.values(path, 0))

    def test_a_firewall_lets_in_only_replies(self):
        path = folder(
            "box f { input in { use firewall.out; send out } input out { use firewall.in; send in } }"
        )
        self.assertEqual(self.egress(path, "f:out"), {})
        for where in ("ip.proto == 17", "ip6.proto == 6", "ip.proto == 1 && l4.src == 0x800"):
            (trace,) = self.answer("trace", path, "--from", "f:in", "--where", where, "--reply")["paths"]
            self.assertEqual(trace["then"][0]["port"], "f:in")

    def test_tcp_options(self):
        path = chain("use tcp_options.allow(kinds=2 3 4 8); use tcp_options.clamp_mss(bytes=1380)")
        holding = ["isolated where ip.proto == 6 arrives OPT_30 == 1 || OPT_2 == 1 && DATA_2 > 1380"]
        self.assert_rulings(path, holding, ["isolated where ip.proto == 6 arrives OPT_8 == 1"])

    def test_mistakes(self):
        for step, cause in {
            "use nat.out": "needs the argument address",
            "use mpls.pop(label=1)": "has no argument label",
            "use mpls.push(label=9999999)": "a number up to 1048575",
            "use tunnel": "the models are: nat.out",
        }.items():
            self.assert_error(cause, "pairs", chain(step))


if __name__ == "__main__":
    unittest.main()
