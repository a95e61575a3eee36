"""What each fuzzer starts from: the samples of the tests and the manual, and what Clew writes."""

import ast
import functools
import itertools
import json
import re
import struct
import subprocess
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "cli"))

import test_firmware
import test_net_damaged
import test_windows
from harness import HERE, build, clew, libraries

ROOT = HERE.parent.parent
SMALL = "-Wl,-z,noseparate-code,-z,max-page-size=4096"


def literals(test, pattern):
    """The strings in a test's source."""
    nodes = ast.walk(ast.parse((HERE / test).read_text()))
    texts = {node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)}
    return sorted(text for text in texts if re.search(pattern, text))


def blocks(page):
    return re.findall(r"^```text\n(.*?)^```$", (ROOT / "docs" / page).read_text(), re.DOTALL | re.MULTILINE)


def compiled(source, *flags):
    subprocess.run(["gcc", "-c", "-xc", "-", "-o", "object", *flags], input=source.encode(), check=True)
    return Path("object")


def elf():
    for arch in ["x86_64", "i686", "arm", "mips", "s390x"]:
        yield build("goals.c", f"-g {SMALL}", arch)
    yield build("goals.c", f"-O2 -gdwarf-4 {SMALL},-z,pack-relative-relocs")


def pe():
    for arch in test_windows.WIDTHS:
        yield test_windows.build("puzzles.c", arch, "-s")
        yield test_windows.build("library.c", arch, "-shared", "-Wl,-S")


def firmware():
    return [test_firmware.firmware().with_suffix(ending) for ending in [".elf", ".hex", ".bin"]]


def module():
    """Has the sections of a driver, without the kernel's headers."""
    yield compiled("""
        extern char param_ops_int, param_array_ops;
        int debug, ports[2];
        struct { long most; void *count, *operations, *elements; } array = {2, 0, &param_ops_int, ports};
        __attribute__((section("__param"))) void *parameters[][5] = {
            {"debug", 0, &param_ops_int, 0, &debug}, {"ports", 0, &param_array_ops, 0, &array}};
        __attribute__((section(".modinfo"))) char information[] = "name=card\\0vermagic=6.1.0 SMP";
        unsigned __mod_pci__cards_device_table[20] = {0x10ec, 0x8139, -1, -1};
        int init_module(void) { return debug; }""")


def symbols():
    for form in [[], ["-S"], ["-P"]]:
        yield subprocess.check_output(["nm", *form, build("goals.c")])
    yield '"Name","Location","Namespace"\n"puts","External[?]","Global"\n"open","ram:00101100","Vault"\n'
    yield " 0004:00000000 000200H .text CODE\n Address Publics by Value\n 0004:0010 win\n 0005:0000 sub_11\n"


def condition():
    return [text.replace("→", "") for text in literals("test_expressions.py", r"reg\d+_t|R_[A-Z]")]


def contracts():
    return blocks("selecting.md") + literals("test_selecting.py", ": (returns|shortens)")


def batch():
    return blocks("long-runs.md")


@functools.cache
def explored():
    words = ["--stdin", "4", "--ktest", "--output", "explored", "--checkpoint", "stored", "-j1"]
    clew("explore", build("long_run.c"), *words, "--", "4", "1")
    return Path("explored")


def ktest():
    return sorted(explored().rglob("*.ktest"))[:3]


def result():
    image = test_firmware.firmware()
    clew("solve", image, *test_firmware.UNLOCK, "--output", "board")
    call = ["--call", "check", "--param", "@buf:6", "--find-return", "1"]
    clew("solve", image, *call, "--symbols", image.with_suffix(".nm"), "--output", "call")
    return [
        path for folder in [explored(), Path("board"), Path("call")] for path in folder.rglob("result.json")
    ]


def trace():
    for arch, form in itertools.product(["x86_64", "arm"], ["compact", "instrace"]):
        clew("trace", build("goals.c", arch=arch), *libraries(arch), "--format", form, "-o", "run")
        whole = Path("run").read_bytes()
        yield whole if form == "compact" else whole[:3000]


@functools.cache
def saved_machine():
    """It has not started, so its memory is zeros, which take little room."""
    Path("bios").write_bytes(bytes(1 << 16))
    words = "qemu-system-x86_64 -S -nodefaults -display none -m 1 -bios bios -serial null -monitor stdio"
    subprocess.run(
        words.split(), input=b'migrate "exec:cat > state"\nquit\n', capture_output=True, check=True
    )
    return Path("state")


def stream():
    return [saved_machine()]


def manifest():
    state = saved_machine().read_bytes()
    devices_at = state.index(b"\5timer") - 5
    yield (
        f"clew-snapshot 1\ndevice e1000\nmachine pc-i440fx-7.2\nmemory {1 << 20}\nstate {len(state)}\n"
        f"devices-at {devices_at}\nidentity 1\nprogram a\nwaiting 0\n"
    )


def btf():
    source = """typedef struct { int open : 3; union { long count; struct { char a[2]; }; }; } table;
        struct task { enum { idle } state; const volatile table files; int (*run)(int); } first;"""
    subprocess.run(["objcopy", "--dump-section", ".BTF=types", compiled(source, "-gbtf")], check=True)
    return [Path("types")]


def kallsyms():
    yield "0000000000010000 T _stext\n0000000000011000 T _etext\n0000000000012000 B _end\n13000 t a\t[card]\n"
    tables = {
        "num_syms": struct.pack("<I", 2),
        "relative_base": struct.pack("<Q", 0x10000),
        "offsets": struct.pack("<II", 0, 0x1000),
        "names": b"\2\0\1\2\0\2",
        "token_table": b"T_\0stext\0etext\0",
        "token_index": struct.pack("<3H", 0, 3, 9),
    }
    note = "".join(f"SYMBOL(kallsyms_{name})={0x10180 + 16 * i:016x}\n" for i, name in enumerate(tables))
    yield f"OSRELEASE=6.1\n{note}".encode().ljust(0x180) + b"".join(
        t.ljust(16, b"\0") for t in tables.values()
    )


def packed(text):
    size, prefix = len(text), b""
    while size >= 0x80:
        size, prefix = size >> 7, prefix + bytes([size & 0x7F | 0x80])
    return prefix + bytes([size]) + text


def after_numbers(record, count):
    return re.sub(rb"\A([\x80-\xff]*[\0-\x7f]){%d}" % count, b"", record)


def records(data):
    while data:
        end = 16 + int.from_bytes(data[:8], "little")
        yield data[16:end]
        data = data[end:]


@functools.cache
def checkpoints():
    """The records of routes and of notes, for searches that were stopped."""
    found = []
    for source, arguments in [("long_run.c", ["6", "100000000"]), ("floats.c", []), ("decoders.c", [])]:
        words = ["--stdin", "6", "--checkpoint", source, "-j1", "--timeout", "1", "--no-tests"]
        clew("explore", build(source, "-O1 -lm"), *words, "--", *arguments)
        found.append([list(records(Path(source, name).read_bytes())) for name in ["routes-0", "notes"]])
    return found


def checkpoint():
    for routes, notes in checkpoints():
        marked = [b"\0" + packed(record) for record in routes] + [b"\1" + packed(record) for record in notes]
        yield packed(b"explore") + b"".join(marked)


def routes():
    return [after_numbers(record, 4) for routes, _ in checkpoints() for record in routes if record[0] == 0]


def folders(*samples):
    return ["".join(f"\f{name}\n{text}" for name, text in files.items()) for files in samples]


def networks(mark, tests=(), name=None, pattern=None):
    """The whole samples that hold `mark`, each also with pieces from the tests."""
    whole = [text for text in folders(*test_net_damaged.SAMPLES) if re.search(mark, text)]
    pieces = [text for test in tests for text in literals(test, pattern)]
    if name:
        return whole + folders(*({name: text} for text in pieces))
    return whole + [f"{whole[-1]}{text}\n" for text in pieces]


def sefl():
    return networks(r"\.sefl", ["test_net.py", "test_net_models.py"], "a.sefl", r"box \w+ {")


def ios():
    return networks(
        r"core\.cfg", ["test_net_ios.py", "test_net_ios_router.py"], None, r"(?m)^ ?(ip|interface) "
    )


def asa():
    pattern = r"(?m)^(nat|static|object|access-list|crypto|nve|interface)\b"
    return networks(r"fw\.cfg", ["test_net_importers.py", "test_net_settings.py"], None, pattern)


def click():
    return networks(
        r"\.click", ["test_net_importers.py", "test_net_settings.py"], "a.click", r"\) ->|-> \w+\("
    )


def neutron():
    return networks("fixed_ips")


def linux():
    return networks(r"gw\.txt", ["test_net_importers.py", "test_net_settings.py"], None, r"-A [A-Z]|\bdev ")


def hassel():
    [table] = networks(r"\.tf")
    rewrite = "$".join(",".join([digit * 8] * 16) for digit in "x10")
    rules = f"rw$[100000]${rewrite}$None$None$[110001]$\nlink$[120002]$None$None$None$None$None$[100001]$\n"
    names = [{"port_map.json": json.dumps({"r": {"a": 100001}})}, {"port_map.tsv": "r\ta\t100001\n"}]
    return [table + rules + text for text in folders(*names, {"links": "r 100001 r 100002\n"})]


def policy():
    lines = literals("test_net.py", "^(reachable|always|isolated|waypoint|invariant|no) ")
    conditions = [f"isolated where {text}" for text in literals("test_net.py", r"^\(?!?(ip|l4|payload)\b")]
    return [ROOT / "examples/office/office.policy", *blocks("networks.md"), *lines, *conditions]


def companions(name):
    """The files that a parser needs beside its input."""
    if name == "manifest":
        return {"qemu-state": saved_machine(), "memory": bytes(1 << 20)}
    return {"program": build("goals.c")} if name == "symbols" else {}


ALL = [
    *(elf, pe, firmware, module, symbols, condition, contracts, batch, ktest, result, trace),
    *(stream, manifest, btf, kallsyms, checkpoint, routes),
    *(sefl, ios, asa, click, neutron, linux, hassel, policy),
]
