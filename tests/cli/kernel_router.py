"""Runs inside an empty network namespace: sets up a router on TUN devices and passes packets through it.

Standard input is JSON with the commands and the packets. Standard output is JSON with what the router's
own tools print, and with where each packet and its reply came out. A write to a TUN device returns when the
kernel is done with the packet, so nothing waits for one.
"""

import fcntl
import ipaddress
import json
import os
import socket
import struct
import subprocess
import sys
import time

TUNSETIFF, TUN_WITHOUT_INFO = 0x400454CA, 0x1001
ECHO = {1: (8, 0), 58: (128, 129)}
LISTINGS = {
    "ip-addr": "ip addr",
    "ip-route": "ip route show table all",
    "ip-rule": "ip rule",
    "ip6-rule": "ip -6 rule",
    "iptables": "iptables-legacy-save",
    "ip6tables": "ip6tables-legacy-save",
    "sysctl": "grep -H . /proc/sys/net/ipv4/conf/*/rp_filter /proc/sys/net/ipv?/conf/*/forwarding"
    " | sed 's,/proc/sys/,,; s,/,.,g; s,:, = ,'",
}


def shell(command):
    return subprocess.run(["sh", "-ec", command], check=True, stdout=subprocess.PIPE, text=True).stdout


def checksum(data):
    total = sum(struct.unpack(f"!{len(data) // 2}H", data))
    return struct.pack("!H", 0xFFFF - (total % 0xFFFF or 0xFFFF))


def encode(packet, marker):
    src, dst = (ipaddress.ip_address(packet[end]).packed for end in ("src", "dst"))
    proto = packet["proto"]
    if proto == 6:
        seq, ack = (5000, 1001) if packet["flags"] == 0x12 else (1000, 0)
        body, at = (
            struct.pack(
                "!HHIIBBHHH", packet["sport"], packet["dport"], seq, ack, 0x50, packet["flags"], 9999, 0, 0
            ),
            16,
        )
    elif proto == 17:
        body, at = struct.pack("!HHHH", packet["sport"], packet["dport"], 8 + len(marker), 0), 6
    else:
        body, at = struct.pack("!HH", packet["sport"], 0) + marker[-4:], 2
    body += marker
    pseudo = b"" if proto == 1 else src + dst + struct.pack("!HH", proto, len(body))
    body = body[:at] + checksum(pseudo + body) + body[at + 2 :]
    if len(src) == 16:
        return struct.pack("!IHBB", 6 << 28, len(body), proto, packet["ttl"]) + src + dst + body
    header = struct.pack("!BBHIBBH", 0x45, 0, 20 + len(body), 0, packet["ttl"], proto, 0) + src + dst
    return header[:10] + checksum(header) + header[12:] + body


def decode(data):
    if data[0] >> 4 == 6:
        ttl, proto, src, dst, body = data[7], data[6], data[8:24], data[24:40], data[40:]
    else:
        ttl, proto, src, dst, body = data[8], data[9], data[12:16], data[16:20], data[20:]
    sport, dport = struct.unpack("!HH", body[:4])
    ends = {"src": str(ipaddress.ip_address(src)), "dst": str(ipaddress.ip_address(dst))}
    return {**ends, "ttl": ttl, "proto": proto, "sport": sport, "dport": 0 if proto in ECHO else dport}


def drain(descriptor):
    while True:
        try:
            yield os.read(descriptor, 2000)
        except BlockingIOError:
            return


def send(devices, listeners, port, packet, marker):
    sent = encode(packet, marker)
    os.write(devices[port], sent)
    outcome = None
    for name, descriptor in devices.items():
        for data in drain(descriptor):
            # The router's own errors and answers quote the marker too.
            if len(data) == len(sent) and data.endswith(marker):
                seen = decode(data)
                if seen["proto"] == packet["proto"] and (
                    seen["proto"] not in ECHO or seen["sport"] == packet["sport"]
                ):
                    outcome = {"port": name, **seen}
    for listener in listeners:
        if any([len(data) <= len(sent) and data.endswith(marker) for data in drain(listener.fileno())]):
            outcome = {"port": "local"}
    return outcome


def reply_to(seen):
    ports = {"sport": seen["dport"], "dport": seen["sport"]}
    if seen["proto"] in ECHO:
        ports = {"sport": ECHO[seen["proto"]][1] << 8, "dport": 0}
    return {"src": seen["dst"], "dst": seen["src"], "proto": seen["proto"], "ttl": 64, "flags": 0x12, **ports}


def main():
    job = json.load(sys.stdin)
    if shell("ip link show up"):
        sys.exit("this is no empty network namespace")
    devices = {}
    for name in job["devices"]:
        devices[name] = os.open("/dev/net/tun", os.O_RDWR | os.O_NONBLOCK)
        fcntl.ioctl(devices[name], TUNSETIFF, struct.pack("16sH", name.encode(), TUN_WITHOUT_INFO))
    shell(job["setup"])
    # An IPv6 address gets its route a moment later.
    while shell("ip -6 route show table local").count("local fd00") < shell("ip addr").count("inet6 fd00"):
        time.sleep(0.05)
    kinds = [(socket.AF_INET, p) for p in (1, 6, 17)] + [(socket.AF_INET6, p) for p in (58, 6, 17)]
    listeners = [
        socket.socket(family, socket.SOCK_RAW | socket.SOCK_NONBLOCK, proto) for family, proto in kinds
    ]
    outcomes = []
    for number, packet in enumerate(job["packets"]):
        there = send(devices, listeners, packet["port"], packet, struct.pack("!4sHH", b"ping", number, 0))
        back = None
        if packet["replies"] and there and there["port"] != "local":
            back = send(
                devices, listeners, there["port"], reply_to(there), struct.pack("!4sHH", b"pong", number, 0)
            )
        outcomes.append([there, back])
    json.dump(
        {"files": {name: shell(command) for name, command in LISTINGS.items()}, "outcomes": outcomes},
        sys.stdout,
    )


if __name__ == "__main__":
    main()
