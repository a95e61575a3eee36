"""What the tests of whole machines share. Downloads and snapshots are kept in the build folder."""

import contextlib
import fcntl
import functools
import json
import shutil
import subprocess
import tempfile
from pathlib import Path

from harness import CLEW, HERE, SCRATCH, build, clew

KEPT = Path(CLEW).resolve().parents[1] / "machines"
KEPT.mkdir(exist_ok=True)
(SCRATCH / "cache" / "clew").mkdir(parents=True, exist_ok=True)
(SCRATCH / "cache" / "clew" / "vm").symlink_to(KEPT)


@contextlib.contextmanager
def alone():
    """Suites run side by side, and one of them does the work."""
    with open(KEPT / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


@functools.cache
def default_guest():
    """What `clew vm info` says of the default snapshot."""
    with alone():
        done = clew("vm", "info", "default", "--json")
    assert done.returncode == 0, done.stdout
    return json.loads(done.stdout)


def snapshot():
    return default_guest()["snapshot"]


@functools.cache
def guest_files():
    clew("vm", "guest-files", SCRATCH / "include", check=True)
    return SCRATCH / "include"


def build_guest(source, flags="-O1 -static"):
    """A program that may include <clew/guest.h>."""
    guest_files()
    return build(source, f"{flags} -Iinclude")


@functools.cache
def kernel_headers():
    """The folder that the default kernel's packages for building modules are unpacked in."""
    release = default_guest()["kernel"]
    folder = KEPT / f"headers-{release}"
    with alone():
        if not folder.exists():
            draft = KEPT / "headers-draft"
            shutil.rmtree(draft, ignore_errors=True)
            draft.mkdir()
            names = [f"linux-headers-{release}", f"linux-headers-{release.removesuffix('-amd64')}-common"]
            names.append("linux-kbuild-" + ".".join(release.split(".")[:2]))
            subprocess.run(["apt-get", "-qq", "download", *names], cwd=draft, check=True, capture_output=True)
            for package in draft.glob("*.deb"):
                subprocess.run(["dpkg-deb", "-x", package, draft], check=True)
            draft.rename(folder)
    return folder


@functools.cache
def build_module(source, flags=""):
    """Builds a file of guests/kernel for the default kernel."""
    release, sources = default_guest()["kernel"], kernel_headers() / "usr" / "src"
    source = HERE / "guests" / "kernel" / source
    folder = Path(tempfile.mkdtemp(dir=SCRATCH))
    shutil.copy(source, folder)
    (folder / "Kbuild").write_text(f"obj-m := {source.stem}.o\nccflags-y := {flags}\n")
    makefile = sources / f"linux-headers-{release.removesuffix('-amd64')}-common" / "Makefile"
    words = ["make", "-C", sources / f"linux-headers-{release}", "-f", makefile, f"M={folder}", "modules"]
    done = subprocess.run(words, capture_output=True, text=True, env={"PATH": "/usr/bin:/bin"})
    assert done.returncode == 0, done.stderr
    return folder / f"{source.stem}.ko"
