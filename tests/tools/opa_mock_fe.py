#!/usr/bin/env python3
"""A stand-in for Omni-Path's Fabric Executive, on a loopback port that it prints.

It takes opa_snapshot.py's options, and serves that fabric without TLS: whole tables of nodes,
ports, switches, links and subnet managers, and port counters from images that can be frozen.
"""
import collections
import contextlib
import re
import socket
import ssl
import struct
import sys
import threading
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Optional

from opa_snapshot import End, Fabric, Node, parse_options

MAGIC, VERSION, MAD_HEADER_BYTES = 0x31e0cc01, 0x80, 56
SA_CLASS, PA_CLASS, RESPONSE = 0x03, 0x32, 0x80
CLASS_PORT_INFO, NODES, PORTS, SWITCHES, MANAGERS, LINKS = 0x01, 0x11, 0x12, 0x14, 0x18, 0x20
COUNTERS, FREEZE, RELEASE, RENEW, IMAGE_INFO = 0xa3, 0xa7, 0xa8, 0xa9, 0xab
BUSY, UNSUPPORTED, PA_UNAVAILABLE, NO_PORT, NO_IMAGE = 0x01, 0x0c, 0x0a00, 0x0c00, 0x0f00
FROZEN = 1 << 32
SECRET_KEY = 0x5ec4e75ec4e75ec4
MTU_CODES = {256: 1, 512: 2, 1024: 3, 2048: 4, 4096: 5, 8192: 6, 10240: 7}
COUNTER_ORDER = """XmitData RcvData XmitPkts RcvPkts MulticastXmitPkts MulticastRcvPkts
    LocalLinkIntegrityErrors FMConfigErrors RcvErrors ExcessiveBufferOverruns RcvConstraintErrors
    RcvSwitchRelayErrors XmitDiscards XmitConstraintErrors RcvRemotePhysicalErrors CongDiscards
    XmitWait RcvFECN RcvBECN XmitTimeCong XmitWastedBW XmitWaitData RcvBubble MarkFECN
    LinkErrorRecovery LinkDowned UncorrectableErrors LinkQualityIndicator""".split()
RATE_ORDER = """SpeedSupported SpeedEnabled SpeedActive WidthSupported WidthEnabled WidthActive
    WidthDowngradeSupported WidthDowngradeEnabled WidthDowngradeTxActive
    WidthDowngradeRxActive""".split()

# Given the connection and the reply that is due, it sends whatever it likes.
Mishap = Callable[[socket.socket, bytes], object]


def node_record(node: Node) -> bytes:
    return struct.pack(
        ">I4x4B4x3Q2H2I64s", node.lid, VERSION, VERSION, 2 if node.is_switch else 1,
        node.port_count, node.guid, node.guid, node.guid, 16, 0x2718 if node.is_switch else 0x24f0,
        0x11, (not node.is_switch) << 24 | 0x1175, node.description.encode())


def port_record(fabric: Fabric, end: End) -> bytes:
    elements, info = fabric.port_info(end), bytearray(370)

    def get(name: str) -> int:
        return int(str(elements.get(name, 0)), 0)

    struct.pack_into(">I", info, 0, get("LID"))
    info[9] = get("VLsSupported_Int")
    info[19] = get("PhysState_Int") << 4 | get("PortState_Int")
    info[22] = get("LMC")
    info[24] = get("P_KeyEnforcementInbound_Int") << 3 | get("P_KeyEnforcementOutbound_Int") << 2
    info[25] = get("VLsActive_Int")
    info[44] = get("NeighborPortNum")
    struct.pack_into(">10H", info, 48, *(get(f"Link{name}_Int") for name in RATE_ORDER))
    struct.pack_into(">I", info, 92, get("PortErrorAction"))
    struct.pack_into(">I2Q", info, 108, get("SMLID"), SECRET_KEY, get("SubnetPrefix"))
    for vl, size in re.findall(r'VL="(\d+)">(\d+)', str(elements["MTUs"])):
        info[128 + int(vl) // 2] |= MTU_CODES[int(size)] << (0 if int(vl) % 2 else 4)
    struct.pack_into(">QI2xH", info, 208, get("NeighborNodeGUID"), get("CapabilityMask"),
                     get("CapabilityMask3"))
    info[237] = MTU_CODES[get("MTUSupported")]
    return struct.pack(">IB3x", get("EndPortLID"), end[1]) + info


def tables_of(fabric: Fabric) -> dict[int, list[bytes]]:
    nodes, manager = fabric.nodes, fabric.manager
    return {
        NODES: [node_record(node) for node in nodes.values()],
        PORTS: [port_record(fabric, end) for name in nodes for end in fabric.ports_up(name)],
        SWITCHES: [struct.pack(">I80xB7x", node.lid, 0x8) for node in nodes.values()
                   if node.is_switch],
        MANAGERS: [struct.pack(">I4x2Q2IH", manager.lid, manager.guid, SECRET_KEY, 1, 0, 3)],
        LINKS: [struct.pack(">I2B2xI", nodes[near[0]].lid, near[1], far[1], nodes[far[0]].lid)
                for near, far in fabric.peers.items()],
    }


def counters_of(fabric: Fabric) -> dict[tuple[int, int], bytes]:
    def pack(end: End) -> bytes:
        status = fabric.port_status(end)
        return struct.pack(">24Q2I2B6x", *(int(str(status[name]), 0) for name in COUNTER_ORDER))

    return {(node.lid, end[1]): pack(end)
            for name, node in fabric.nodes.items() for end in fabric.ports_up(name)}


@dataclass
class Image:
    start: int
    counters: dict[tuple[int, int], bytes]  # by LID and port


class MockFe:
    def __init__(self, *arguments: object, tls: Optional[ssl.SSLContext] = None) -> None:
        self.tls = tls
        self.port = 0
        self.interval = 10
        self.images: dict[int, Image] = {}
        self.frozen = 0
        self.refusals: dict[int, int] = {}  # a status for an attribute
        self.mishaps: dict[tuple[int, int], Mishap] = {}  # for the nth query of an attribute
        self.mishap_for_all: Optional[Mishap] = None
        self.asked: collections.Counter[int] = collections.Counter()
        self.counter_queries: set[tuple[int, int]] = set()  # their flags and image numbers
        self.connections = 0
        self.sockets: list[socket.socket] = []
        self.show(*arguments)
        self.start()

    def __enter__(self) -> "MockFe":
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    @property
    def address(self) -> str:
        return f"127.0.0.1:{self.port}"

    def show(self, *arguments: object, with_image: bool = True) -> None:
        """Takes opa_snapshot.py's arguments. The counters change only with an image."""
        self.fabric = Fabric(parse_options([str(word) for word in arguments]))
        self.tables = tables_of(self.fabric)
        if with_image:
            self.make_image()

    def make_image(self, seconds_later: Optional[int] = None) -> None:
        last = max(self.images, default=0)
        start = self.images[last].start if last else int(time.time())
        image = Image(start + (seconds_later or self.interval), counters_of(self.fabric))
        self.images = self.images | {last + 1: image}

    def plan(self, attribute: int, nth: int, mishap: Mishap) -> None:
        """For the nth query of that attribute from now, counted from 1."""
        self.mishaps[attribute, self.asked[attribute] + nth] = mishap

    def start(self) -> None:
        """After stop(), it comes back on the same port."""
        self.listener = socket.create_server(("127.0.0.1", self.port))
        self.port = self.listener.getsockname()[1]
        self.acceptor = threading.Thread(target=self.accept, daemon=True)
        self.acceptor.start()

    def stop(self) -> None:
        with contextlib.suppress(OSError):
            self.listener.shutdown(socket.SHUT_RDWR)
        self.acceptor.join()
        self.listener.close()
        for connection in list(self.sockets):
            with contextlib.suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
        self.frozen = 0

    def accept(self) -> None:
        with contextlib.suppress(OSError):
            while True:
                connection = self.listener.accept()[0]
                self.connections += 1
                threading.Thread(target=self.serve, args=[connection], daemon=True).start()

    def serve(self, connection: socket.socket) -> None:
        with contextlib.suppress(OSError, struct.error), contextlib.ExitStack() as stack:
            stack.enter_context(connection)
            if self.tls:
                connection = stack.enter_context(self.tls.wrap_socket(connection, server_side=True))
            self.sockets.append(connection)
            stack.callback(self.sockets.remove, connection)
            stream = stack.enter_context(connection.makefile("rb"))
            while True:
                magic, length = struct.unpack(">2I", stream.read(8))
                if magic != MAGIC:
                    return
                self.reply(connection, stream.read(length - 8)[16:])

    def reply(self, connection: socket.socket, request: bytes) -> None:
        attribute, = struct.unpack_from(">H", request, 16)
        self.asked[attribute] += 1
        mishap = self.mishaps.pop((attribute, self.asked[attribute]), self.mishap_for_all)
        status, stride, body = self.answer(request[1], attribute, request[MAD_HEADER_BYTES:])
        mad = bytearray(request[:MAD_HEADER_BYTES]) + body
        mad[3] = (0x01 if mad[3] == 0x02 else mad[3]) | RESPONSE
        struct.pack_into(">H", mad, 4, status)
        struct.pack_into(">H", mad, 44, stride // 8)
        message = struct.pack(">4I8x", MAGIC, len(mad) + 24, VERSION, len(mad)) + mad
        if mishap:
            mishap(connection, message)
        else:
            connection.sendall(message)

    def answer(self, mad_class: int, attribute: int, query: bytes) -> tuple[int, int, bytes]:
        """The status, the bytes from one record to the next in a table, and the payload."""
        if attribute in self.refusals:
            return self.refusals[attribute], 0, b""
        if attribute == CLASS_PORT_INFO:
            return 0, 0, bytes([VERSION, VERSION]).ljust(128, b"\0")
        if mad_class == SA_CLASS and attribute in self.tables:
            records = self.tables[attribute]
            stride = (len(records[0]) + 7) // 8 * 8 if records else 0
            return 0, stride, b"".join(record.ljust(stride, b"\0") for record in records)
        if mad_class == PA_CLASS and attribute in (COUNTERS, FREEZE, RELEASE, RENEW, IMAGE_INFO):
            status, body = self.answer_about_image(attribute, query)
            return status, 0, body
        return UNSUPPORTED, 0, b""

    def answer_about_image(self, attribute: int, query: bytes) -> tuple[int, bytes]:
        number, = struct.unpack_from(">Q", query, 24 if attribute == COUNTERS else 0)
        if attribute == COUNTERS:
            self.counter_queries.add((struct.unpack_from(">I", query, 8)[0], number))
        number = number or max(self.images, default=0)
        image = self.images.get(number & ~FROZEN)
        if not image or (number & FROZEN and not self.frozen):
            return NO_IMAGE if self.images else PA_UNAVAILABLE, b""
        self.frozen += (attribute == FREEZE) - (attribute == RELEASE)
        image_id = struct.pack(">Q4xI", number | FROZEN * (attribute == FREEZE), image.start)
        if attribute == IMAGE_INFO:
            return 0, image_id + struct.pack(">QI40xI160x", image.start, 50_000, self.interval)
        if attribute != COUNTERS:
            return 0, image_id
        lid, port = struct.unpack_from(">IB", query)
        counters = image.counters.get((lid, port))
        return (0, query[:24] + image_id + counters) if counters else (NO_PORT, b"")


def silent(connection: socket.socket, reply: bytes) -> None:
    pass


def late(connection: socket.socket, reply: bytes) -> None:
    """The reply comes once the client has given up on it, whether by asking again or by leaving."""
    connection.recv(1, socket.MSG_PEEK)
    connection.sendall(reply)


def doubled(connection: socket.socket, reply: bytes) -> None:
    connection.sendall(reply * 2)


def cut_short(connection: socket.socket, reply: bytes) -> None:
    connection.sendall(reply[:40])


def hang_up(connection: socket.socket, reply: bytes) -> None:
    connection.shutdown(socket.SHUT_RDWR)


def server_tls(certificate: Path, key: Path, clients: Optional[Path] = None,
               newest: ssl.TLSVersion = ssl.TLSVersion.TLSv1_2) -> ssl.SSLContext:
    """With the cipher suite that libopamgt asks for."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.maximum_version = newest
    context.set_ciphers("ECDHE-ECDSA-AES128-GCM-SHA256")
    context.load_cert_chain(certificate, key)
    if clients:
        context.verify_mode = ssl.CERT_REQUIRED
        context.load_verify_locations(clients)
    return context


def main() -> None:
    with MockFe(*sys.argv[1:]) as mock, contextlib.suppress(KeyboardInterrupt):
        print(mock.port, flush=True)
        while True:
            time.sleep(mock.interval)
            mock.make_image()
            mock.images = dict(list(mock.images.items())[-10:])


if __name__ == "__main__":
    main()
