"""Random networks, against a plain simulator that sends each packet through them."""

import itertools
import random
import re
import unittest

from networks import NetCase, contains, folder, number

VALUES = {"vlan": range(2), "ip.ttl": (1, 2, 4), "ip.dst": range(8), "l4.src": range(3), "l4.dst": range(3)}
WHERE = " && ".join(f"{field} in {{{', '.join(map(str, values))}}}" for field, values in VALUES.items())
PACKETS = [dict(zip(VALUES, values, strict=True)) for values in itertools.product(*VALUES.values())]
PORTS = "abc"


class Maker:
    """Makes code as text, and as a function from a packet to pairs of a port (None to go on) and a packet."""

    def __init__(self, seed, is_simple):
        self.chance = random.Random(seed)
        self.is_simple = is_simple

    def condition(self, depth=1):
        kind = self.chance.randrange(7 if depth else 4)
        field = self.chance.choice(["vlan", "ip.dst", "l4.src", "l4.dst"])
        value = self.chance.choice(VALUES[field])
        if kind == 0 and not self.is_simple:
            return self.chance.choice([
                ("l4.src == l4.dst", lambda p: p["l4.src"] == p["l4.dst"]),
                ("l4.src < l4.dst", lambda p: p["l4.src"] < p["l4.dst"]),
                ("l4.src - l4.dst >= 2", lambda p: (p["l4.src"] - p["l4.dst"]) % 65536 >= 2),
                ("l4.src ^ l4.dst == 3", lambda p: p["l4.src"] ^ p["l4.dst"] == 3),
            ])  # fmt: skip
        if kind <= 1:
            return f"{field} == {value}", lambda p: p[field] == value
        if kind == 2:
            return f"{field} > {value}", lambda p: p[field] > value
        if kind == 3:
            return f"ip.dst & 5 != {value}", lambda p: p["ip.dst"] & 5 != value
        (left, a), (right, b) = self.condition(0), self.condition(0)
        if kind == 4:
            return f"({left} && {right})", lambda p: a(p) and b(p)
        return f"({left} || !({right}))", lambda p: a(p) or not b(p)

    def change(self):
        field = self.chance.choice(["vlan", "ip.dst", "l4.src", "l4.dst"])
        value = self.chance.choice(VALUES[field])
        kind = 0 if self.is_simple else self.chance.randrange(4)
        if kind == 1:
            return "l4.src = l4.dst", lambda p: [(None, p | {"l4.src": p["l4.dst"]})]
        if kind == 2:
            return "l4.dst = (l4.dst + 1) & 3", lambda p: [(None, p | {"l4.dst": p["l4.dst"] + 1 & 3})]
        if kind == 3:
            return f"{{ allocate {field}; {field} = {value}; deallocate {field} }}", lambda p: [(None, p)]
        return f"{field} = {value}", lambda p: [(None, p | {field: value})]

    def table(self, depth):
        rows = {}
        for _ in range(4):
            free = self.chance.randrange(4)
            rows[free, self.chance.randrange(8) >> free] = self.code(depth)
        text = " ".join(
            f"0.0.0.{high << free}/{32 - free} -> {{ {code} }}" for (free, high), (code, _) in rows.items()
        )

        def run(packet):
            found = [rows[key][1] for key in sorted(rows) if packet["ip.dst"] >> key[0] == key[1]]
            return found[0](packet) if found else []

        return f"lookup ip.dst {{ {text} }}", run

    def code(self, depth):
        kind = self.chance.randrange(3, 9) if depth else self.chance.choice([0, 0, 0, 0, 1, 2])
        if kind == 0:
            port = self.chance.choice(PORTS)
            return f"send {port}", lambda p: [(port, p)]
        if kind == 1:
            return self.change()
        if kind == 2:
            return self.filter()
        if kind == 3:
            return self.table(depth - 1)
        (first, a), (second, b) = self.change() if kind == 4 else self.code(depth - 1), self.code(depth - 1)
        if kind <= 5:
            return f"{first}; {second}", lambda p: [
                e for out, q in a(p) for e in ([(out, q)] if out else b(q))
            ]
        if kind == 6:
            return f"fork {{ {first} }} {{ {second} }};", lambda p: a(p) + b(p)
        text, holds = self.condition()
        return f"if {text} {{ {first} }} else {{ {second} }}", lambda p: a(p) if holds(p) else b(p)

    def filter(self):
        text, holds = self.condition()
        return f"constrain {text}", lambda p: [(None, p)] if holds(p) else []


class Model:
    def __init__(self, seed, is_simple):
        maker = Maker(seed, is_simple)
        chance = maker.chance
        self.inputs, self.outputs, self.expiring, self.one_way, self.text = {}, {}, set(), set(), ""
        for box in ("x", "y", "z"):
            prelude = ""
            if chance.random() < 0.3:
                self.expiring.add(box)
                prelude += "decrement ip.ttl; "
            if chance.random() < 0.5:
                self.one_way.add(box)
                prelude += "never_back; "
            self.text += f"box {box} {{\n"
            for ports in chance.choice([["abc"], ["ab", "c"]]):
                text, run = maker.code(2)
                self.text += f"input {', '.join(ports)} {{ {prelude}{text} }}\n"
                self.inputs |= {f"{box}:{port}": run for port in ports}
            text, self.outputs[f"{box}:c"] = chance.choice([maker.filter, maker.change])()
            self.text += f"output c {{ {text} }}\n}}\n"
        self.links = {port: [] for port in self.inputs}
        for source, target in sorted({tuple(chance.choices(list(self.inputs), k=2)) for _ in range(7)}):
            self.links[source].append(target)
            self.text += f"link {source} -> {target}\n"

    def alter(self, maker):
        """Gives one box other output code, or the network another link."""
        if maker.chance.random() < 0.3:
            source, target = maker.chance.choices(list(self.inputs), k=2)
            self.links[source].append(target)
            self.text += f"link {source} -> {target}\n"
            return
        box = maker.chance.choice("xyz")
        text, self.outputs[f"{box}:c"] = maker.chance.choice([maker.filter, maker.change])()
        self.text = re.sub(rf"(?s)(box {box} .*?output c )[^\n]*", rf"\1{{ {text} }}", self.text, count=1)

    def ends(self, start, packet):
        """The ports that the packet leaves the network by, each with a header but for its TTL."""
        return {
            (out, *(left | {"ip.ttl": 0}).values())
            for port, values in self.explore([(start, packet)])[1]
            for out, left in self.cross(port, dict(zip(VALUES, values, strict=True)), True)
            if not self.links[out]
        }

    def cross(self, port, packet, lowers_ttl):
        box = port[0]
        if box in self.expiring:
            if packet["ip.ttl"] <= 1:
                return
            packet = packet | {"ip.ttl": packet["ip.ttl"] - lowers_ttl}
        for name, changed in self.inputs[port](packet):
            out = f"{box}:{name}"
            if name and not (out == port and box in self.one_way):
                yield from ((out, p) for _, p in self.outputs.get(out, lambda p: [(None, p)])(changed))

    def explore(self, starts, lowers_ttl=True):
        """The ports that are left by, and the successors of each port and header."""
        exits, graph = set(), {}
        work = [(port, tuple(packet.values())) for port, packet in starts]
        while work:
            if (state := work.pop()) not in graph:
                ends = list(self.cross(state[0], dict(zip(VALUES, state[1], strict=True)), lowers_ttl))
                exits |= {out for out, _ in ends}
                graph[state] = {(peer, tuple(p.values())) for out, p in ends for peer in self.links[out]}
                work += graph[state]
        return exits, graph


def cycles_in(graph):
    def extend(path):
        for following in graph[path[-1]]:
            if following == path[0]:
                yield turned([port for port, _ in path])
            elif following > path[0] and following not in path:
                yield from extend([*path, following])

    return {cycle for start in graph for cycle in extend([start])}


def turned(ports):
    return min(tuple(ports[i:] + ports[:i]) for i in range(len(ports)))


def packet_of(example):
    return {field: number(str(example[field])) for field in VALUES}


def returns(graph, start):
    seen, work = set(), list(graph[start])
    while work:
        if (state := work.pop()) not in seen:
            seen.add(state)
            work += graph[state]
    return start in seen


class Properties(NetCase):
    def each_model(self, count, check):
        for seed in range(count):
            model = Model(seed, is_simple=seed % 2 == 0)
            with self.subTest(seed=seed):
                check(model, folder(model.text), seed % 2 == 0)

    def test_reach_gives_exactly_the_packets_that_leave(self):
        def check(model, path, is_simple):
            egress = self.egress(path, "x:a", WHERE)
            exits = [model.explore([("x:a", packet)])[0] for packet in PACKETS]
            self.assertEqual(set(egress), set().union(*exits))
            for port, found in egress.items():
                self.assertIn(port, exits[PACKETS.index(packet_of(found["example"]))])
                if is_simple and found["packets"]["whole"]:
                    self.assertEqual(
                        [contains(found["packets"], p) for p in PACKETS], [port in e for e in exits]
                    )

        self.each_model(100, check)

    def test_pairs(self):
        def check(model, path, _):
            found = self.answer("pairs", path, "--where", WHERE)["pairs"]
            exits = {port: model.explore([(port, packet) for packet in PACKETS])[0] for port in model.inputs}
            self.assertEqual(sorted(found), sorted([port, out] for port in exits for out in exits[port]))

        self.each_model(60, check)

    def test_diff(self):
        counts = []

        def check(model, path, is_simple):
            altered = Model(len(counts), is_simple)
            altered.alter(Maker(-len(counts), is_simple))
            found = self.answer("diff", path, folder(altered.text), "--where", WHERE)["differences"]
            counts.append(len(found))
            expected = {
                (port, end[0])
                for port, packet in itertools.product(model.inputs, PACKETS)
                for end in model.ends(port, packet) ^ altered.ends(port, packet)
            }
            self.assertEqual({(each["from"], each["to"]) for each in found}, expected)

        self.each_model(30, check)
        self.assertGreater(sum(map(bool, counts)), 10)

    def test_loops(self):
        counts = []

        def check(model, path, is_simple):
            result = self.net("loops", path, "--where", WHERE)
            graph = model.explore(itertools.product(model.inputs, PACKETS), lowers_ttl=False)[1]
            counts.append(len(result["loops"]))
            for loop in result["loops"]:
                self.assertTrue(
                    returns(graph, (loop["ports"][0], tuple(packet_of(loop["example"]).values())))
                )
            if result["complete"]:
                ports = {port for loop in result["loops"] for port in loop["ports"]}
                self.assertEqual(ports, {state[0] for state in graph if returns(graph, state)})
                if is_simple:
                    self.assertEqual({turned(loop["ports"]) for loop in result["loops"]}, cycles_in(graph))

        self.each_model(80, check)
        self.assertGreater(sum(map(bool, counts)), 20)

    def test_each_path_is_one_that_its_example_takes(self):
        def check(model, path, _):
            for found in self.net("paths", path, "--from", "y:a", "--where", WHERE, "--max-paths", "50")[
                "paths"
            ]:
                packets = [packet_of(found["example"])]
                for hop in found["hops"] if found["fate"] == "left" else found["hops"][:-1]:
                    packets = [
                        q for p in packets for out, q in model.cross(hop["in"], p, True) if out == hop["out"]
                    ]
                self.assertTrue(packets, found)
                if found["fate"] == "left":
                    self.assertIn(packet_of(found["result"]), packets)

        self.each_model(60, check)

    def test_transfer_functions(self):
        def pattern(dst, vlan):
            bits = "x" * 48 + "0" * 29 + dst + "x" * 32 + "0" * 14 + vlan
            return ",".join(bits[i : i + 8] for i in range(0, 128, 8))

        for seed in range(20):
            chance = random.Random(seed)
            rules = [([100001, 100002], "xxx", "xx", None, [100000])]
            for port in [100000] * 8 + [110001, 110002, 110003] * 2:
                length = chance.randrange(4 if port == 100000 else 2)
                dst = "".join(chance.choices("01", k=length)).ljust(3, "x")
                outs = (
                    chance.sample([110001, 110002, 110003], chance.randrange(3))
                    if port == 100000
                    else [port + 10000]
                )
                rules.append(
                    ([port], dst, chance.choice(["xx", "xx", "x1"]), chance.choice([None, 1, 2]), outs)
                )
            text = "32$r$0$0$0$\n#\n"
            for ins, dst, vlan, new, outs in rules:
                mask = ",".join(["1" * 8] * 14 + ["0" * 8] * 2)
                written = ",".join(["0" * 8] * 15 + [f"{new or 0:08b}"])
                match = (
                    pattern(dst, vlan) if seed % 2 else pattern(dst, vlan)[:-17] + "xxxxxxxx,xxxxxx" + vlan
                )
                text += (
                    f"{'rw' if new else 'fwd'}${ins}${match}${mask}${written}$None$None${outs}$#$#$$$id$\n"
                )

            def apply(port, dst, vlan, rules=rules):
                if port > 120000:
                    return {port - 20000}
                for ins, *patterns, new, outs in rules:
                    if port in ins and all(
                        p in ("x", b) for p, b in zip("".join(patterns), f"{dst:03b}{vlan:02b}", strict=True)
                    ):
                        return {end for out in outs for end in apply(out, dst, new or vlan)}
                return set()

            egress = self.egress(folder({"r.tf": text}), "r:100001", "ip.dst < 8 && vlan < 4")
            for dst, vlan in itertools.product(range(8), range(4)):
                found = {
                    int(p[2:])
                    for p, e in egress.items()
                    if contains(e["packets"], {"ip.dst": dst, "vlan": vlan})
                }
                self.assertEqual(found, apply(100001, dst, vlan) - {100001}, text)


if __name__ == "__main__":
    unittest.main()
