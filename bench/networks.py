"""Times `clew net` as whole processes, loading included.

    python3 bench/networks.py --stanford DIR --prefixes FILE --peer 'NAME=COMMAND'

DIR holds the Stanford backbone as `tf/` and `ios/`. FILE has a prefix at the start of each line, and may be
gzipped; without it the prefixes are made up. Each peer's shell command is timed in the same run.
"""

import argparse
import gzip
import ipaddress
import json
import random
import re
import resource
import shutil
import statistics
import tempfile
from collections.abc import Sequence
from pathlib import Path

from measure import measure

CEF = "Prefix               Next Hop             Interface\n"


def read_prefixes(path: Path | None, chance: random.Random) -> list[str]:
    if path:
        data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        return [line.split()[0] for line in data.decode().splitlines() if line[:1].isdigit()]
    made: set[tuple[int, int]] = set()
    while len(made) < 512_621:
        length = chance.choice([16, 19, 20, 21, 22, 23, 24, 24, 24, 24, 24, 24])
        made.add((chance.randrange(1 << 24, 224 << 24) >> 32 - length << 32 - length, length))
    return [f"{ipaddress.ip_address(address)}/{length}" for address, length in sorted(made)]


def write_router(folder: Path, prefixes: Sequence[str], chance: random.Random) -> None:
    """Each prefix goes by any of 48 ports, so neighbours seldom merge."""
    hops = [f"10.0.{port}.2 GigabitEthernet1/{port}" for port in range(1, 49)]
    (folder / "core_route.txt").write_text(CEF + "".join(f"{p} {chance.choice(hops)}\n" for p in prefixes))


def write_switch(folder: Path, chance: random.Random) -> None:
    """Random addresses are the worst case: they share no vendor's prefix."""
    with (folder / "edge_mac_table.txt").open("w") as table:
        table.write("Vlan    Mac Address       Type        Ports\n")
        for _ in range(480_000):
            mac = ".".join(f"{chance.getrandbits(16):04x}" for _ in range(3))
            table.write(f"{chance.randint(1, 8):4}    {mac}    DYNAMIC     Gi1/{chance.randint(1, 48)}\n")


def copy_files(source: Path, folder: Path) -> None:
    for file in source.iterdir():
        shutil.copyfile(file, folder / file.name)


def write_changed_stanford(folder: Path, ios: Path) -> None:
    """A backbone router loses its default route."""
    copy_files(ios, folder)
    table = folder / "bbra_rtr_route.txt"
    table.write_text(re.sub(r"(?m)^0\.0\.0\.0/0 .*\n( .*\n)*", "", table.read_text()))


def write_full_stanford(folder: Path, ios: Path, prefixes: Sequence[str], chance: random.Random) -> None:
    """The four border routers get 184,000 entries, spread over their ten-gigabit interfaces."""
    copy_files(ios, folder)
    for router in ("coza", "cozb", "soza", "sozb"):
        table = folder / f"{router}_rtr_route.txt"
        text = table.read_text()
        hops = sorted({line.split()[2] for line in text.splitlines() if "attached" in line and "Ten" in line})
        chosen = sorted(chance.sample(range(len(prefixes)), 184_000))
        table.write_text(text + "".join(f"{prefixes[i]} attached {chance.choice(hops)}\n" for i in chosen))


def write_fat_tree(folder: Path, k: int) -> tuple[int, int]:
    """Every switch has a route to every rack, spread over its shortest paths. Returns devices and routes."""
    half = k // 2
    racks = [(pod, rack) for pod in range(k) for rack in range(half)]
    rules = 0

    def write(name: str, ports_for: Sequence[Sequence[int]]) -> None:
        nonlocal rules
        lines = [CEF]
        for (pod, rack), ports in zip(racks, ports_for, strict=True):
            hop = ports[(pod * half + rack) % len(ports)]
            lines.append(f"10.{pod}.{rack}.0/24 attached GigabitEthernet0/{hop}\n")
        rules += len(racks)
        config = "".join(
            f"interface GigabitEthernet0/{port}\n ip unnumbered Loopback0\n" for port in range(k)
        )
        (folder / f"{name}_route.txt").write_text("".join(lines))
        (folder / f"{name}_config.txt").write_text(f"hostname {name}\n{config}")

    up, links = range(half, k), []
    for pod, index in racks:
        write(f"edge{pod}x{index}", [[0] if rack == (pod, index) else up for rack in racks])
        write(f"agg{pod}x{index}", [[rack] if other == pod else up for other, rack in racks])
        for i in range(half):
            links.append(f"edge{pod}x{index}\tgi0/{half + i}\tagg{pod}x{i}\tgi0/{index}\n")
            links.append(f"agg{pod}x{index}\tgi0/{half + i}\tcore{index * half + i}\tgi0/{pod}\n")
    for core in range(half * half):
        write(f"core{core}", [[pod] for pod, _ in racks])
    (folder / "links.tsv").write_text("".join(links))
    return 2 * len(racks) + half * half, rules


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--clew", type=Path, default=Path(__file__).parent.parent / "build/bin/clew")
    parser.add_argument("--stanford", type=Path)
    parser.add_argument("--prefixes", type=Path)
    parser.add_argument("--peer", action="append", default=[], metavar="NAME=COMMAND")
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--keep", type=Path, help="make the inputs in this folder, and leave them")
    options = parser.parse_args()
    chance = random.Random(1)
    with tempfile.TemporaryDirectory() as temporary:
        scratch = (options.keep or Path(temporary)).resolve()

        def folder(name: str) -> Path:
            (scratch / name).mkdir(parents=True, exist_ok=True)
            return scratch / name

        def report(name: str, command: Sequence[str], repeats: int) -> None:
            before = cpu_seconds()
            runs = [measure(command, folder(".")) for _ in range(repeats)]
            seconds = statistics.median(run.seconds for run in runs)
            cpu = (cpu_seconds() - before) / repeats
            answer = json.loads(runs[0].output) if "--json" in command else {}
            listed = answer.keys() & {"loops", "pairs", "egress", "differences"}
            counts = [f"{len(answer[key])} {key}" for key in listed]
            found = ", ".join([answer.get("message", answer.get("status", "")), *counts])
            figures = f"{seconds:.3f} s | {cpu:.3f} s CPU | {runs[0].megabytes:.0f} MB"
            print(f"| {name} | {figures} | {found} |", flush=True)

        def clew(name: str, command: str, path: Path, *words: str) -> None:
            line = [str(options.clew.resolve()), "net", command, str(path.resolve()), *words, "--json"]
            report(name, line, options.repeats)

        prefixes = read_prefixes(options.prefixes, chance)
        if options.stanford:
            for form in ("tf", "ios"):
                for command in ("loops", "pairs"):
                    clew(f"Stanford, {form}, {command}", command, options.stanford / form)
            ios = options.stanford / "ios"
            write_changed_stanford(folder("changed"), ios)
            clew("Stanford, ios, diff", "diff", ios, str(folder("changed")))
            write_full_stanford(folder("full"), ios, prefixes, chance)
            clew("Stanford, full tables, reach", "reach", folder("full"), "--from", "bbra_rtr:te7/3")
        for peer in options.peer:
            name, _, command = peer.partition("=")
            report(name, ["sh", "-c", command], 1)
        write_router(folder("router"), prefixes, chance)
        clew(f"router, {len(prefixes):,} prefixes", "reach", folder("router"), "--from", "core:gi1/1")
        write_switch(folder("switch"), chance)
        clew("switch, 480,000 addresses", "reach", folder("switch"), "--from", "edge:gi1/1")
        for k in (8, 12, 16, 20, 28):
            devices, rules = write_fat_tree(folder(f"tree{k}"), k)
            clew(f"fat tree, {devices} devices, {rules:,} routes, loops", "loops", folder(f"tree{k}"))


if __name__ == "__main__":
    main()
