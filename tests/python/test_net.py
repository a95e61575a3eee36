"""The builders of `clew.net` make the network that their text would."""

import unittest

import clew
from clew import net
from clew.net import ip, l4


class Builders(unittest.TestCase):
    def test_every_instruction(self):
        shim, mark, seen = (
            net.Header("shim", net.Tag("S") + 8, 16),
            net.Global("mark-a", 4),
            net.Local("seen", 16),
        )
        network = net.Network()
        network.prepare(net.Assign(mark, net.Symbolic(4, "mark")))
        first = [
            net.Acl([("deny", net.payload.contains(b'\0"{')), ("permit", l4.dst.is_in(22, range(80, 82)))]),
            net.CreateTag("S", net.Tag("START") - 24),
            net.Allocate(shim),
            net.Assign(shim, l4.dst + 1),
            net.For("mark-*", 4, lambda key: net.Assign(key, 3)),
            net.Remember("ports", [ip.src], [l4.dst]),
            net.Scope("s", [net.Leave("s"), net.Fail("skipped")]),
            net.Jump("later"),
        ]
        later = [
            net.Recall("ports", [ip.src], [seen], net.NoOp(), net.Lose("forgotten")),
            net.Constrain((shim == seen + 1) & ~(mark.bits(0, 1) != 3)),
            net.Deallocate(shim),
            net.DestroyTag("S"),
            net.Fork(
                net.If(seen == 22, net.Forward(1), net.Send(2)),
                net.Deliver(),
                [net.NeverBack(), net.Send("later")],
            ),
        ]
        network.box("a", {0: first}, internal={"later": later})
        answer = network.reach("a:0", where=net.payload[0] == 1)
        ports = {each["port"]: each["packets"]["any_of"][0]["l4.dst"] for each in answer.egress}
        self.assertEqual((ports, answer.faults), ({"a:1": ["22"], "a:2": ["80..81"]}, []))
        self.assertIn("delivered to a", str(answer))

    def test_devices_and_queries(self):
        def build(port):
            network = net.Network()
            network.switch("s", {"host": 10, "up": 10}, {"t": [20]}, {(10, "02:00:00:00:00:02"): "up"})
            network.router("r", {"0.0.0.0/0": "wan", "10.0.0.0/8": port, "2001:db8::/32": "six"}, ["lan"])
            network.link("s:up", "r:lan", both_ways=True)
            return network

        network = build("lan")
        self.assertEqual(network.trace("s:host", "r:six").paths[0]["result"]["ip6.ttl"], 63)
        self.assertEqual(network.loops().status, "loop-free")
        self.assertIn(["s:host", "r:wan"], network.pairs()["pairs"])
        self.assertEqual(network.check("isolated from s:t").status, "holds")
        self.assertEqual(
            {each["to"] for each in network.diff(build("x"), from_="r:wan").differences}, {"s:host", "r:x"}
        )
        with self.assertRaisesRegex(clew.Error, "there is no port"):
            network.reach("s:none")
        with self.assertRaises(TypeError):
            bool(ip.dst == 1)


if __name__ == "__main__":
    unittest.main()
