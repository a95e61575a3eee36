"""Traces each difference between Stanford's `ios/` and the answers for Hassel's translation of it.

    python3 bench/stanford.py DIR

DIR holds `tf/`, `ios/` and `expected/`. A copy of `ios/` is edited so that it cuts every corner that
Hassel cuts, and must then give the expected answers. Each further row leaves one corner uncut, and so shows
what that one changes.
"""

import argparse
import ipaddress
import json
import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

FILES = ("config", "route", "arp_table", "mac_table", "spanning_tree")
FIELDS = ("vlan", "ip.src", "ip.dst", "ip.proto", "l4.src", "l4.dst", "tcp.flags")
ADDRESS = r"\d+\.\d+\.\d+\.\d+"


class Router:
    def __init__(self, folder: Path, name: str) -> None:
        self.name = name
        self.files = {kind: (folder / f"{name}_{kind}.txt").read_text().replace("\0", "") for kind in FILES}
        # What SEFL code around the router does to packets as they arrive and as they leave.
        self.arriving = self.leaving = ""

    def edit(self, kind: str, pattern: str, new: str | Callable[[re.Match[str]], str] = "") -> None:
        self.files[kind] = re.sub(pattern, new, self.files[kind], flags=re.MULTILINE)

    def find(self, kind: str, pattern: str) -> list[Any]:
        return re.findall(pattern, self.files[kind], flags=re.MULTILINE)

    def interfaces(self) -> dict[str, str]:
        blocks = self.find("config", r"^interface (\S+)\n((?: .*\n)*)")
        return {re.sub(r"^(te|gi|fa|po)[a-z-]+", r"\1", name.lower()): lines for name, lines in blocks}

    def configure(self, lines: str) -> None:
        self.files["config"] += "\n!\n" + lines


def named_lists(router: Router) -> None:
    router.edit("config", r"^ ip access-group \D.*\n")


def implicit_deny(router: Router) -> None:
    for number in set(router.find("config", r"^access-list (\d+) (?:permit|deny)")):
        if int(number) < 200:
            router.configure(f"access-list {number} permit {'any' if int(number) < 100 else 'ip any any'}\n")


def netbios(router: Router) -> None:
    router.edit("config", r" eq netbios-ss\b| range \S+ netbios-ss\b")


def wildcards(router: Router) -> None:
    def shorten(pair: re.Match[str]) -> str:
        wildcard = int(ipaddress.ip_address(pair[2]))
        return f" {pair[1]} {ipaddress.ip_address(wildcard & ~(wildcard + 1))}"

    router.edit(
        "config",
        r"^access-list .*",
        lambda line: re.sub(rf"(?<!host) ({ADDRESS}) ({ADDRESS})", shorten, line[0]),
    )


def first_next_hop(router: Router) -> None:
    router.edit("route", r"^ +\d.*\n")


def flooding(router: Router) -> None:
    """Only next hops stay in the ARP table, and no other router's table helps with them."""
    hops = dict(router.find("route", rf"^\S+ +({ADDRESS}) +(Vlan\d+)"))
    router.edit(
        "arp_table",
        r"^Internet +(\S+) +(\S+).*\n",
        lambda row: row[0] if row[1] in hops or row[2] == "-" else "",
    )
    for kind in ("arp_table", "mac_table"):
        router.edit(kind, r"0200\.0000\.", router.name[:4].encode().hex(".", 2) + ".")
    router.edit(
        "route",
        rf"^({ADDRESS})/32 +attached",
        lambda row: f"{row[1]}/32 0.0.0.1" if row[1] in hops else row[0],
    )


def bridging(router: Router) -> None:
    """Every VLAN is routed, or else dropped if its interface is shut down."""
    interfaces = router.interfaces()
    for number in router.find("spanning_tree", r"^VLAN0*(\d+)"):
        lines = interfaces.get(f"vlan{number}", "")
        if "shutdown" in lines:
            router.configure(f"vlan {number}\n state suspend\n")
        elif "ip address " not in lines:
            router.configure(f"interface Vlan{number}\n ip unnumbered Loopback0\n")


def shared_segments(router: Router) -> None:
    router.arriving += "if exists(next_hop) deallocate next_hop;"


def going_back(router: Router) -> None:
    router.arriving += "_came_by = {0};"
    router.leaving += "constrain _came_by != {0}; deallocate _came_by;"


def reverse_path_checks(router: Router) -> None:
    router.edit("config", r"^ ip verify unicast .*\n")


def own_addresses(router: Router) -> None:
    router.edit("route", r"receive( +[A-KM-Z])", r"attached\1")


def routed_ports(router: Router) -> None:
    for name, lines in router.interfaces().items():
        if not re.match(r"vlan|.*\.", name) and re.search(r"^ ip (address|unnumbered)", lines, re.MULTILINE):
            router.configure(f"interface {name}\n ip access-group NONE in\n")


def dead_ports(router: Router) -> None:
    """An access port that no spanning tree lists takes packets in, though none goes out by it."""
    listed = router.files["spanning_tree"].lower()
    for name, lines in router.interfaces().items():
        for number in re.findall(r"access vlan (\d+)\n switchport mode access", lines):
            if f"\n{name} " not in listed and f"vlan{number:0>4}" in listed and "shutdown" not in lines:
                router.files["spanning_tree"] += f"\nVLAN{number:0>4}\n{name} Desg FWD\n"
                router.configure(f"interface {name}\n ip access-group NONE out\n")


def established(router: Router) -> None:
    """Hassel tests the top bit of the flags, and IOS tests ACK and RST."""
    router.arriving += (
        "_top = tcp.flags[7..7]; allocate tcp.flags; tcp.flags = 0; if _top == 1 tcp.flags = 16;"
    )
    router.arriving += "deallocate _top;"
    router.leaving += "deallocate tcp.flags;"


CORNERS = [
    named_lists,
    implicit_deny,
    netbios,
    wildcards,
    first_next_hop,
    flooding,
    bridging,
    shared_segments,
    going_back,
    reverse_path_checks,
    own_addresses,
    routed_ports,
    dead_ports,
    established,
]


def rows_of(file: Path) -> list[list[str]]:
    return [line.split("\t") for line in file.read_text().splitlines() if not line.startswith("#")]


def write_copy(ios: Path, folder: Path, corners: Sequence[Callable[[Router], None]]) -> None:
    """Each router becomes `_NAME`, inside a box of SEFL that has its name and its ports."""
    sefl = ["global next_hop : 32", "global _came_by : 16", "global _top : 1"]
    for config in sorted(ios.glob("*_config.txt")):
        router = Router(ios, config.name.removesuffix("_config.txt"))
        for cut in corners:
            cut(router)
        router.configure("ip access-list standard NONE\n deny any\n")
        router.edit("config", r"^hostname .*\n")
        for kind, text in router.files.items():
            (folder / f"_{router.name}_{kind}.txt").write_text(text)
        whole = Router(ios, router.name).interfaces()
        ports = [
            name
            for name, lines in whole.items()
            if not re.match(r"vlan|null|.*\.", name) and "channel-group" not in lines
        ]
        sefl.append(f"box {router.name} {{")
        for number, port in enumerate(ports):
            sefl.append(f'input "{port}" {{ {router.arriving.format(number)} send "_{port}" }}')
            sefl.append(f'input "_{port}" {{ {router.leaving.format(number)} send "{port}" }}')
        sefl += ["}", *(f"link {router.name}:_{port} <-> _{router.name}:{port}" for port in ports)]
    (folder / "around.sefl").write_text("\n".join(sefl))
    (folder / "links.tsv").write_text((ios / "links.tsv").read_text())


def rotated(ports: list[str]) -> tuple[str, ...]:
    first = ports.index(min(ports))
    return (*ports[first:], *ports[:first])


def addresses(items: Sequence[str]) -> Iterator[int]:
    for item in items:
        low, high = (ipaddress.ip_network(end) for end in (item.split("..") * 2)[:2])
        yield from range(int(low[0]), min(int(high[-1]), int(low[0]) + 255) + 1)


def is_outer(port: str) -> bool:
    return not port.startswith("_") and ":_" not in port


class Judge:
    """Each method says how one kind of answer differs from the expected one, or "0"."""

    def __init__(self, clew: Path, folder: Path, expected: Path) -> None:
        self.clew, self.folder, self.expected = clew, folder, expected

    def ask(self, command: str, *words: str) -> Any:
        line = [str(self.clew), "net", command, str(self.folder), *words, "--json"]
        answer = json.loads(subprocess.run(line, capture_output=True, check=False).stdout)
        if answer["status"] == "error":
            sys.exit(answer["message"])
        return answer

    def pairs(self) -> str:
        expected = {tuple(row) for row in rows_of(self.expected / "pairs.tsv")}
        answer = self.ask("pairs", "--from", "[a-z]*:[a-z]*")
        found = {tuple(pair) for pair in answer["pairs"] if all(map(is_outer, pair))}
        return "0" if found == expected else f"-{len(expected - found):,} +{len(found - expected):,}"

    def loops(self) -> str:
        """A loop is lost if one of its destinations no longer goes round its ports."""
        expected = [
            {
                (rotated([port.split("@")[0] for port in ports.split()]), each)
                for each in addresses(prefixes.split(","))
            }
            for ports, prefixes in rows_of(self.expected / "loops.tsv")
        ]
        answer = self.ask("loops", "--max-paths", "200")
        if not answer["complete"]:
            return "over 200"
        found = {
            (rotated(list(filter(is_outer, loop["ports"]))), each)
            for loop in answer["loops"]
            for row in loop["packets"]["any_of"]
            for each in addresses(row["ip.dst"])
        }
        lost, gained = (
            sum(not loop <= found for loop in expected),
            {ports for ports, _ in found.difference(*expected)},
        )
        return f"-{lost} +{len(gained)}" if lost or gained else "0"

    def packets(self) -> str:
        """One query follows them all: a box makes each, and sends it to its port."""
        rows = rows_of(self.expected / "packets.tsv")
        arms = links = ""
        for number, row in enumerate(rows):
            fields = "; ".join(f"{field} = {value}" for field, value in zip(FIELDS, row[1:8], strict=True))
            arms += f"{{ {fields}; send p{number} }}\n"
            links += f"link _probe:p{number} -> {row[0]}\n"
        (self.folder / "probe.sefl").write_text(f"box _probe {{ input start fork {arms} }}\n{links}")
        where = "ip.ttl == 255 && ip.length == 100"
        answer = self.ask("paths", "--from", "_probe:start", "--where", where, "--max-paths", "20000")
        (self.folder / "probe.sefl").unlink()
        if not answer["complete"]:
            return "endless copies"
        found = defaultdict(set)
        for path in answer["paths"]:
            number = int(path["hops"][0]["out"].removeprefix("_probe:p"))
            vlan = rows[number][1]
            for hop in path["hops"] if path["fate"] == "left" else path["hops"][:-1]:
                vlan = hop["changes"].get("vlan", vlan)
                if hop["out"] and is_outer(hop["out"]):
                    found[number].add(f"{hop['out']}@{vlan}")
            if path["fate"] == "loops":
                found[number].add("loops")
        expected = [
            {*",".join(row[9:11]).split(","), "loops" if row[8] == "1" else "-"} - {"-"} for row in rows
        ]
        return str(sum(found[number] != ends for number, ends in enumerate(expected)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("stanford", type=Path)
    parser.add_argument("--clew", type=Path, default=Path(__file__).parent.parent / "build/bin/clew")
    options = parser.parse_args()

    def agrees(name: str, corners: Sequence[Callable[[Router], None]] | None) -> bool:
        with tempfile.TemporaryDirectory() as folder:
            if corners is None:
                for file in (options.stanford / "tf").iterdir():
                    (Path(folder) / file.name).write_bytes(file.read_bytes())
            else:
                write_copy(options.stanford / "ios", Path(folder), corners)
            judge = Judge(options.clew, Path(folder), options.stanford / "expected")
            cells = [judge.pairs(), judge.loops(), judge.packets()]
        print(f"| {name} | {' | '.join(cells)} |", flush=True)
        return set(cells) == {"0"}

    print("| Network | Pairs lost and gained | Loops lost and gained | Packets that differ |")
    is_traced = agrees("tf", None)
    agrees("ios", [])
    is_traced &= agrees("ios, all corners cut", CORNERS)
    for corner in CORNERS:
        agrees(f"all but {corner.__name__.replace('_', ' ')}", [each for each in CORNERS if each != corner])
    sys.exit(0 if is_traced else 1)


if __name__ == "__main__":
    main()
