"""Packets go through a real Linux router, in a network namespace of its own, and come out as predicted."""

import collections
import json
import os
import random
import subprocess
import sys
import unittest

from harness import HERE, SCRATCH
from networks import NetCase, folder

ISOLATED = ["unshare", "--net"] + ([] if os.geteuid() == 0 else ["--map-root-user"])
DEVICES = ["lan", "dmz", "wan"]
STATES = ["NEW", "ESTABLISHED,RELATED", "INVALID", "DNAT", "UNTRACKED"]
FORWARDING = [
    "ip link set lo up",
    "echo 1 > /proc/sys/net/ipv4/ip_forward",
    "echo 1 > /proc/sys/net/ipv6/conf/all/forwarding",
]
DATAGRAM = {"port": "lan", "proto": 17, "ttl": 64, "flags": 2, "replies": False}
ROUNDS = int(os.environ.get("CLEW_KERNEL_ROUNDS", 4))


def address(version, net, host):
    return f"10.0.{net}.{host}" if version == 4 else f"fd00:{net}::{host}"


def subnet(version, net):
    return address(version, net, 0) + ("/24" if version == 4 else "/64")


def some_address(rng, version):
    return address(version, rng.choice([1, 2, 3, 3, 4, 5, 6, 7, 8]), rng.choice([1, 2, 5, 5, 9, 9]))


def match(rng, version, chain):
    def no():
        return rng.choice(["", "", "", "! "])

    icmp = "icmp --icmp-type" if version == 4 else "icmpv6 --icmpv6-type"
    choices = [
        f"{no()}-s {subnet(version, rng.randint(1, 5))}",
        f"{no()}-d {rng.choice([subnet(version, rng.randint(1, 5)), some_address(rng, version)])}",
        rng.choice(
            [
                f"-p tcp {no()}--dport {rng.choice(['22', '80', '50:500'])}",
                f"-p udp -m multiport {no()}--dports 22,53,400:500",
                f"-p tcp {no()}--syn",
                "-p tcp --tcp-flags ACK,RST ACK",
                f"-p {icmp} echo-request",
                f"{no()}-p udp",
            ]
        ),
        f"-m conntrack {no()}{rng.choice(['--ctproto 6', *(f'--ctstate {state}' for state in STATES)])}",
        f"-m {rng.choice(['mark', 'connmark'])} {no()}--mark {rng.choice(['1', '2/2', '0'])}",
        f"-m iprange {no()}--dst-range {address(version, 2, 3)}-{address(version, 4, 6)}",
        f"-m length --length {rng.choice(['0:40', '41:60', '57:99'])}",
        f"-m ttl --ttl-lt {rng.choice([2, 64])}" if version == 4 else "-m hl --hl-gt 63",
        f"-m addrtype {no()}--dst-type {rng.choice(['LOCAL', 'UNICAST'])}",
    ]
    choices += [f"{no()}-i {rng.choice([*DEVICES, 'l+'])}"] * (chain != "POSTROUTING")
    choices += [f"{no()}-o {rng.choice(DEVICES)}"] * (chain in ("FORWARD", "POSTROUTING"))
    return " ".join(rng.sample(choices, rng.choice([1, 2, 2])))


def setup(rng):
    lines = [*FORWARDING]
    lines += [
        f"echo {rng.choice([0, 0, 1, 2])} > /proc/sys/net/ipv4/conf/{name}/rp_filter" for name in DEVICES
    ]
    for version in (4, 6):
        ip, tables = f"ip -{version}", "iptables-legacy" if version == 4 else "ip6tables-legacy"
        selectors = ["fwmark 1", "fwmark 2/2", f"from {subnet(version, 4)}", "iif dmz"]
        for net, name in enumerate(DEVICES, 1):
            lines += [
                f"ip link set {name} up",
                f"{ip} addr add {address(version, net, 1)}/{24 if version == 4 else 64} dev {name}",
            ]
        lines += [
            f"{ip} addr add {address(version, 8, 1)}/{24 if version == 4 else 64} dev {rng.choice(DEVICES)}",
            f"{ip} route add {subnet(version, 4)} via {address(version, 1, 9)} metric 20",
            f"{ip} route add {subnet(version, 4)} via {address(version, 2, 9)} metric {rng.choice([10, 30])}",
            f"{ip} route add {rng.choice(['blackhole', 'unreachable'])} {subnet(version, 6)}",
            f"{ip} route add default via {address(version, 3, 9)}",
            f"{ip} route add default via {address(version, 2, 9)} table 7",
            f"{ip} route add local {subnet(version, 7)} dev lo",
            f"{ip} route add throw {subnet(version, 1)} table 7",
            f"{ip} rule add {rng.choice(selectors)} lookup 7",
            f"{tables} -N first; {tables} -N second",
            f"{tables} -P INPUT {rng.choice(['ACCEPT', 'ACCEPT', 'DROP'])}",
        ]
        verdicts = ["-j ACCEPT", "-j DROP", "-j RETURN", "-j LOG", "-j REJECT"]
        marks = [
            "-j MARK --set-mark 1",
            "-j MARK --or-mark 2",
            "-j CONNMARK --save-mark",
            "-j CONNMARK --restore-mark",
        ]
        marks += ["-j TTL --ttl-set 9" if version == 4 else "-j HL --hl-inc 3"]
        for table, chain, count, targets in [
            ("raw", "PREROUTING", 1, ["-p udp --dport 443 -j NOTRACK"]),
            ("mangle", "PREROUTING", 5, marks),
            ("filter", "second", 2, verdicts),
            ("filter", "first", 3, [*verdicts, "-j second", "-g second"]),
            ("filter", "FORWARD", 4, [*verdicts, "-j first", "-j first", "-g second"]),
            ("filter", "INPUT", 2, [*verdicts, "-j first"]),
            (
                "nat",
                "PREROUTING",
                2,
                [
                    f"-j DNAT --to {address(version, 2, 5)}",
                    f"-j NETMAP --to {subnet(version, 4)}",
                    "-j REDIRECT",
                ],
            ),
            (
                "nat",
                "POSTROUTING",
                3,
                ["-j MASQUERADE", f"-j SNAT --to {address(version, 9, 9)}", "-j RETURN"],
            ),
        ]:
            for _ in range(count):
                condition = "" if table == "raw" else match(rng, version, chain)
                lines.append(f"{tables} -t {table} -A {chain} {condition} {rng.choice(targets)}")
        target = address(version, 2, 5) if version == 4 else f"[{address(version, 2, 5)}]"
        lines.append(f"{tables} -t nat -I PREROUTING -i wan -p tcp --dport 80 -j DNAT --to {target}:8080")
    return "\n".join(lines)


def some_packet(rng, number):
    version, net = rng.choice([4, 4, 6]), rng.randint(1, 3)
    proto = rng.choice([6, 6, 17, 17, 1 if version == 4 else 58])
    packet = {
        "port": DEVICES[net - 1],
        "src": address(version, net, rng.choice([5, 7]))
        if rng.random() < 0.8
        else some_address(rng, version),
        "dst": some_address(rng, version),
        "proto": proto,
        "ttl": rng.choice([64] * 8 + [1, 2]),
        "flags": rng.choice([2] * 6 + [0x10, 0x12, 0x04, 0x03]),
        "sport": 2000 + number,
        "dport": rng.choice([22, 53, 80, 443]),
    }
    if rng.random() < 0.05:
        packet["src"] = rng.choice(
            ["127.0.0.1", "224.0.0.9", "10.0.2.255"] if version == 4 else ["fe80::7", "::1", "ff02::9"]
        )
    is_scoped = version == 6 and rng.random() < 0.15
    if is_scoped:
        packet["dst"] = rng.choice(["fe80::99", "fec0::99"])
    if proto in (1, 58):
        packet |= {"sport": rng.choice([8, 8, 0] if version == 4 else [128, 128, 129]) << 8, "dport": 0}
    packet["replies"] = not (is_scoped or packet["src"].endswith(".255")) and (
        packet["flags"] == 2 if proto == 6 else proto == 17 or packet["sport"] >> 8 in (8, 128)
    )
    return packet


def outcome_of(leg, ip):
    if leg["fate"] != "left":
        return None
    port, result = leg["port"].split(":")[1], leg["result"]
    fields = {name: result[f"{ip}.{name}"] for name in ("src", "dst", "ttl", "proto")}
    return {"port": port} | (
        {} if port == "local" else fields | {"sport": result["l4.src"], "dport": result["l4.dst"]}
    )


class Kernel(NetCase):
    def predict(self, path, packet):
        ip = "ip6" if ":" in packet["src"] else "ip"
        length = (28 if packet["proto"] == 6 else 16) + (20 if ip == "ip" else 0)
        where = [f"{ip}.{name} == {packet[name]}" for name in ("src", "dst", "ttl", "proto")] + [
            f"{ip}.length == {length}"
        ]
        where += [
            f"l4.src == {packet['sport']}",
            f"l4.dst == {packet['dport']}",
            f"tcp.flags == {packet['flags']}",
            f"vlan == 0 && {ip}.tos == 0",
        ]
        words = ["--from", f"gw:{packet['port']}", "--where", " && ".join(where)] + ["--reply"] * packet[
            "replies"
        ]
        (trace,) = self.net("trace", path, *words)["paths"]
        there = outcome_of(trace, ip)
        return [
            there,
            outcome_of(trace["then"][0], ip)
            if packet["replies"] and there and there["port"] != "local"
            else None,
        ]

    def compare(self, script, packets):
        """Returns what the kernel did with each packet."""
        environment = os.environ | {
            "PATH": os.environ["PATH"] + ":/usr/sbin",
            "XTABLES_LOCKFILE": str(SCRATCH / "lock"),
        }
        probe = "test -w /dev/net/tun && iptables-legacy -t nat -L && ip6tables-legacy -t nat -L"
        if (
            tried := subprocess.run([*ISOLATED, "sh", "-c", probe], capture_output=True, env=environment)
        ).returncode:
            self.skipTest(f"no network namespace with TUN devices and iptables: {tried.stderr.decode()}")
        done = subprocess.run(
            [*ISOLATED, sys.executable, "-B", HERE / "kernel_router.py"],
            input=json.dumps({"devices": DEVICES, "setup": script, "packets": packets}),
            stdout=subprocess.PIPE,
            text=True,
            env=environment,
            check=True,
            timeout=600,
        )
        real = json.loads(done.stdout)
        path = folder({f"gw.{name}": text for name, text in real["files"].items()})
        for packet, outcome in zip(packets, real["outcomes"], strict=True):
            with self.subTest(packet=packet):
                self.assertEqual(self.predict(path, packet), outcome)
        return real["outcomes"]

    def test_the_host_chooses_among_its_addresses(self):
        script = [
            *FORWARDING,
            *(f"ip link set {name} up" for name in DEVICES),
            *(f"ip addr add {own} dev lan" for own in ["10.0.1.1/24", "fd00:1::1/64"]),
            *(
                f"ip addr add {own}/64 dev dmz"
                for own in ["fd00:2::1", "2001:db8:2::1", "fec0::1", "fd00:80::1"]
            ),
            "ip route add default dev wan",
            "ip -6 route add default dev dmz; ip -6 route add fd00:3::/64 dev wan",
            *(
                f"{tables} -t nat -A POSTROUTING -j MASQUERADE"
                for tables in ["iptables-legacy", "ip6tables-legacy"]
            ),
            "ip6tables-legacy -t nat -A PREROUTING -p udp --dport 53 -j REDIRECT",
        ]
        targets = ["fd00:5::9", "fd00:81::9", "2001:db8:7::9", "fec0:1::9", "fd00:3::9", "fe80::99"]
        flows = [("fd00:1::5", dst, port) for dst in targets for port in (53, 80)]
        flows += [
            ("10.0.1.5", "10.0.3.9", 80),
            ("10.0.1.255", "10.0.3.9", 80),
            ("10.0.1.255", "10.0.1.9", 80),
        ]
        packets = [
            DATAGRAM | {"src": src, "dst": dst, "sport": 2000 + n, "dport": port}
            for n, (src, dst, port) in enumerate(flows)
        ]
        sources = {there.get("src") for there, _ in self.compare("\n".join(script), packets) if there}
        self.assertLessEqual({"10.0.1.1", "fd00:2::1", "fd00:80::1", "2001:db8:2::1", "fec0::1"}, sources)

    def test_a_subnet_on_two_links_has_a_way_back_by_each(self):
        script = [*FORWARDING, *(f"ip link set {name} up" for name in DEVICES)]
        script += [f"ip addr add fd00:8::1/64 dev {name}" for name in ("lan", "dmz")]
        script += ["ip6tables-legacy -t mangle -A PREROUTING -m rpfilter --invert -j DROP"]
        script += ["ip6tables-legacy -A INPUT -m addrtype ! --dst-type UNICAST -j DROP"]
        flow = {"src": "fd00:8::9", "dst": "fd00:8::1", "dport": 53}
        packets = [DATAGRAM | flow | {"port": name, "sport": 2000 + n} for n, name in enumerate(DEVICES)]
        outcomes = self.compare("\n".join(script), packets)
        self.assertEqual([bool(there) for there, _ in outcomes], [True, True, False])

    def test_packets_and_replies_come_out_as_predicted(self):
        seen = collections.Counter()
        for seed in range(ROUNDS):
            rng = random.Random(seed)
            script, packets = setup(rng), [some_packet(rng, n) for n in range(100)]
            for packet, (there, back) in zip(packets, self.compare(script, packets), strict=True):
                seen["dropped" if not there else "local" if there["port"] == "local" else "forwarded"] += 1
                seen["translated and answered"] += bool(back and there["src"] != packet["src"])
        print(dict(seen))
        self.assertEqual(len(+seen), 4)


if __name__ == "__main__":
    unittest.main()
