#!/usr/bin/env python3
"""Writes a made-up Omni-Path snapshot, a two-level fat tree, that `opareport -X` reads too.

Ports are named NODE:PORT, as leaf01:3, spine02:1 or node0005:1. Each fault can be repeated.
"""
import argparse
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Iterator, Optional, Sequence
from xml.sax.saxutils import escape

End = tuple[str, int]
Elements = dict[str, object]

FAULTS = {
    "missing": "PORT: pull the cable; a host left with none vanishes",
    "move": "PORT=NEWPORT: plug that end of the cable into a free port",
    "swap": "PORT=PORT: exchange two cable ends",
    "slow": "PORT: the link trains at two lanes",
    "halfspeed": "PORT: the link trains at 12.5G",
    "downgrade": "PORT: this end receives on three of four lanes",
    "misconfig": "PORT: only one and two lanes are enabled here",
    "misconn": "PORT: only one and two lanes are supported here",
    "counter": "PORT:Name=N: set an element of PortStatus",
    "setting": "PORT:Name=VALUE: set an element of PortInfo",
    "rename": "NODE=TEXT: change its description",
    "replace": "NODE: new GUIDs under the same name",
    "service": "NODE=NAME: give it an I/O controller that offers this service",
}
COUNTERS = """XmitData RcvData XmitPkts RcvPkts MulticastXmitPkts MulticastRcvPkts XmitWait
    CongDiscards RcvFECN RcvBECN XmitTimeCong XmitWastedBW XmitWaitData RcvBubble MarkFECN
    RcvConstraintErrors RcvSwitchRelayErrors XmitDiscards XmitConstraintErrors
    RcvRemotePhysicalErrors LocalLinkIntegrityErrors RcvErrors ExcessiveBufferOverruns
    FMConfigErrors LinkErrorRecovery LinkDowned UncorrectableErrors LinkQualityIndicator""".split()
TWO_LANES, THREE_LANES, FOUR_LANES, UP_TO_TWO_LANES, ANY_WIDTH = 2, 4, 8, 3, 15
HALF_SPEED, FULL_SPEED, ANY_SPEED = 1, 2, 3
TRANSMITTING, RECEIVING = "LinkWidthDowngradeTxActive_Int", "LinkWidthDowngradeRxActive_Int"
ADAPTER_GUIDS, LEAF_GUIDS, SPINE_GUIDS = 0x0011750101000000, 0x0011750102000000, 0x0011750102010000


def tags(**elements: object) -> str:
    return "".join(f"<{name}>{value}</{name}>" for name, value in elements.items())


def per_vl(tag: str, *values: int) -> str:
    return "".join(f'<{tag} VL="{vl}">{value}</{tag}>' for vl, value in zip((0, 15), values))


def guid_text(guid: int) -> str:
    return f"0x{guid:016x}"


SOUND_PORT: Elements = dict(
    CapabilityMask3="0x0", DiagCode="0x0", Lease=0, PortState_Int=4, InitReason_Int=0,
    PhysState_Int=5, LMC=0, Protect_Int=0, LinkWidthEnabled_Int=ANY_WIDTH,
    LinkWidthSupported_Int=ANY_WIDTH, LinkWidthActive_Int=FOUR_LANES,
    LinkWidthDowngradeEnabled_Int=ANY_WIDTH, LinkWidthDowngradeSupported_Int=ANY_WIDTH,
    LinkWidthDowngradeTxActive_Int=FOUR_LANES, LinkWidthDowngradeRxActive_Int=FOUR_LANES,
    PortLinkMode_Int=0x1084, LinkSpeedEnabled_Int=ANY_SPEED, LinkSpeedSupported_Int=ANY_SPEED,
    LinkSpeedActive_Int=FULL_SPEED, MTUs=per_vl("MTUActive", 10240, 2048), MTUSupported=10240,
    SMSL=0, VLsActive_Int=8, VLsSupported_Int=8, VLArbHighLimit=0, VLArbHighCap=16, VLArbLowCap=16,
    VLStalls=per_vl("VLStall", 0), VLFlowControlDisabledMask="0x0",
    HoQLifes=per_vl("HoQLife_Int", 0), P_KeyEnforcementInbound_Int=0,
    P_KeyEnforcementOutbound_Int=0, ViolationsM_Key=0, ViolationsP_Key=0, ViolationsQ_Key=0,
    OverallBufferSpace=2304, ReplayDepthBuffer=128, ReplayDepthWire=12, SubnetTimeout_Int=17,
    RespTimeout_Int=13)
SOUND_STATUS: Elements = {
    **dict.fromkeys(COUNTERS, 0), "XmitData": 125_000_000, "RcvData": 125_000_000,
    "XmitPkts": 250_000, "RcvPkts": 250_000, "LinkQualityIndicator": 5}


@dataclass
class Node:
    description: str
    guid: int
    lid: int
    port_count: int
    services: list[str] = field(default_factory=list)

    @property
    def is_switch(self) -> bool:
        return self.port_count > 1


def parse_end(text: str) -> End:
    name, number = text.rsplit(":", 1)
    return name, int(number)


class Fabric:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.nodes: dict[str, Node] = {}
        self.peers: dict[End, End] = {}
        self.settings: dict[End, Elements] = {}
        self.counters: dict[End, Elements] = {}
        self.build_tree()
        self.recable()
        self.change_nodes()
        self.degrade_links()
        for changes, faults in (self.counters, options.counter), (self.settings, options.setting):
            for fault in faults:
                where, value = fault.split("=", 1)
                port, name = where.rsplit(":", 1)
                if changes is self.counters and name not in COUNTERS:
                    sys.exit(f"unknown counter {name}")
                changes.setdefault(parse_end(port), {})[name] = value

    def add(self, name: str, guid: int, port_count: int) -> None:
        if port_count > 254:
            sys.exit("a switch would need more than 254 ports")
        description = name if port_count > 1 else f"{name} hfi1_0"
        self.nodes[name] = Node(description, guid, len(self.nodes) + 1, port_count)

    def plug(self, a: End, b: End) -> None:
        if a in self.peers or b in self.peers:
            sys.exit(f"port in use: {a} or {b}")
        self.peers[a], self.peers[b] = b, a

    def unplug(self, end: End) -> End:
        far = self.peers.pop(end)
        del self.peers[far]
        return far

    def build_tree(self) -> None:
        leaves, spines = self.options.leaves, self.options.spines
        hosts, uplinks = self.options.hosts, self.options.uplinks
        for host in range(1, leaves * hosts + 1):
            self.add(f"node{host:04}", ADAPTER_GUIDS + host, 1)
        for leaf in range(1, leaves + 1):
            self.add(f"leaf{leaf:02}", LEAF_GUIDS + leaf, max(48, hosts + spines * uplinks))
        for spine in range(1, spines + 1):
            self.add(f"spine{spine:02}", SPINE_GUIDS + spine, max(48, leaves * uplinks))
        for leaf in range(leaves):
            name = f"leaf{leaf + 1:02}"
            for port in range(1, hosts + 1):
                self.plug((f"node{leaf * hosts + port:04}", 1), (name, port))
            for cable in range(spines * uplinks):
                spine, uplink = divmod(cable, uplinks)
                self.plug((name, hosts + cable + 1),
                          (f"spine{spine + 1:02}", leaf * uplinks + uplink + 1))

    def recable(self) -> None:
        for port in self.options.missing:
            self.unplug(parse_end(port))
        for fault in self.options.move:
            old, new = map(parse_end, fault.split("="))
            self.plug(self.unplug(old), new)
        for fault in self.options.swap:
            a, b = map(parse_end, fault.split("="))
            far_a, far_b = self.unplug(a), self.unplug(b)
            self.plug(far_a, b)
            self.plug(far_b, a)

    def change_nodes(self) -> None:
        for fault in self.options.rename:
            name, text = fault.split("=", 1)
            self.nodes[name].description = text
        for fault in self.options.service:
            name, text = fault.split("=", 1)
            self.nodes[name].services.append(text)
        for name in self.options.replace:
            self.nodes[name].guid += 0x800000
        self.nodes = {name: node for name, node in self.nodes.items()
                      if node.is_switch or (name, 1) in self.peers}

    def set(self, end: End, **elements: object) -> None:
        self.settings.setdefault(end, {}).update(elements)

    def degrade_links(self) -> None:
        options = self.options
        enabled = dict(LinkWidthEnabled_Int=UP_TO_TWO_LANES,
                       LinkWidthDowngradeEnabled_Int=UP_TO_TWO_LANES)
        for port in map(parse_end, options.slow + options.misconfig + options.misconn):
            for end in port, self.peers[port]:
                self.set(end, LinkWidthActive_Int=TWO_LANES,
                         **{TRANSMITTING: TWO_LANES, RECEIVING: TWO_LANES})
        for port in map(parse_end, options.misconfig):
            self.set(port, **enabled)
        for port in map(parse_end, options.misconn):
            self.set(port, LinkWidthSupported_Int=UP_TO_TWO_LANES,
                     LinkWidthDowngradeSupported_Int=UP_TO_TWO_LANES, **enabled)
            self.set(self.peers[port], **enabled)
        for port in map(parse_end, options.halfspeed):
            for end in port, self.peers[port]:
                self.set(end, LinkSpeedActive_Int=HALF_SPEED)
        for port in map(parse_end, options.downgrade):
            self.set(port, **{RECEIVING: THREE_LANES})
            self.set(self.peers[port], **{TRANSMITTING: THREE_LANES})

    @property
    def manager(self) -> Node:
        return next(iter(self.nodes.values()))

    def ports_up(self, name: str) -> list[End]:
        node = self.nodes[name]
        return [(name, number) for number in range(node.port_count + 1)
                if (name, number) in self.peers or (node.is_switch and not number)]

    def port_status(self, end: End) -> Elements:
        return SOUND_STATUS | self.counters.get(end, {})

    def port_info(self, end: End) -> Elements:
        node, number = self.nodes[end[0]], end[1]
        addressed = not number or not node.is_switch
        elements: Elements = dict(
            PortNum=number, GUID=guid_text(node.guid * addressed), EndPortLID=hex(node.lid),
            M_Key="0x0", SubnetPrefix=hex(0xfe80 << 48 if addressed else 0),
            LID=hex(node.lid * addressed), SMLID=hex(self.manager.lid * addressed),
            CapabilityMask="0x2" if node is self.manager and addressed else "0x0",
            PortType_Int="0x4" if number else "0x2", **SOUND_PORT)
        if number:
            far_name, far_number = self.peers[end]
            elements.update(NeighborNodeGUID=guid_text(self.nodes[far_name].guid),
                            NeighborPortNum=far_number)
        return elements | self.settings.get(end, {})

    def port_xml(self, end: End) -> str:
        elements = self.port_info(end)
        if not self.options.no_stats:
            elements.setdefault("PortStatus", tags(**self.port_status(end)))
        return tags(PortInfo=tags(**elements)) + "\n"

    def node_xml(self, name: str, node: Node) -> str:
        text = tags(
            NodeDesc=escape(node.description), NodeGUID=guid_text(node.guid),
            NodeType_Int=2 if node.is_switch else 1, BaseVersion=128, ClassVersion=128,
            NumPorts=node.port_count, SystemImageGUID=guid_text(node.guid),
            PartitionCap=32 if node.is_switch else 16,
            DeviceID="0x2718" if node.is_switch else "0x24f0", Revision="0x11", VendorID="0x1175")
        text += "\n" + "".join(map(self.port_xml, self.ports_up(name)))
        if node.services:
            text += io_unit_xml(node)
        if node.is_switch:
            text += tags(SwitchInfo=tags(
                LID=hex(node.lid), LinearFDBCap=49152, MulticastFDBCap=8192,
                LinearFDBTop=len(self.nodes), MulticastFDBTop=0, LifeTimeValue_Int=13,
                PortStateChange=0, PartitionEnforcementCap=32, U2="0x8", CapabilityMask="0x0",
                RoutingModeSupported="0x1", RoutingModeEnabled="0x1", PortGroupCap=255,
                PortGroupTop=0))
        return tags(Node=text) + "\n"

    def links_xml(self) -> Iterator[str]:
        def key(end: End) -> tuple[int, int]:
            return self.nodes[end[0]].guid, end[1]

        for ends in sorted((key(near), key(far)) for near, far in self.peers.items()):
            if ends[0] < ends[1]:
                near, far = (tags(NodeGUID=guid_text(guid), PortNum=port) for guid, port in ends)
                yield tags(Link=tags(From=near, To=far)) + "\n"

    def xml(self) -> Iterator[str]:
        yield '<?xml version="1.0" encoding="utf-8" ?>\n'
        yield f'<Snapshot unixtime="{self.options.time}" stats="{int(not self.options.no_stats)}">'
        yield "\n<Nodes>\n"
        yield from (self.node_xml(name, node) for name, node in self.nodes.items())
        yield "</Nodes>\n" + tags(SMs=tags(SM=tags(
            LID=hex(self.manager.lid), PortGUID=guid_text(self.manager.guid), State_Int=3,
            Priority=0, SM_Key="0x0", ActCount="0x1"))) + "\n<Links>\n"
        yield from self.links_xml()
        # opareport refuses to read the empty <VirtualFabrics> that it would write.
        default_fabric = tags(VF=tags(Index=0, PKey=0x8001, Name="Default"))
        yield "</Links>\n" + tags(VirtualFabrics=default_fabric) + "\n</Snapshot>\n"


def io_unit_xml(node: Node) -> str:
    services = "".join(tags(Service=tags(Name=escape(name), Id=guid_text(number)))
                       for number, name in enumerate(node.services, 1))
    controller = tags(
        IocSlot=1, IocGUID=guid_text(node.guid), VendorId="0x1175", DeviceId="0x24f0",
        DeviceVersion="0x1", SubSystemVendorID="0x0", SubSystemID="0x0", IOClass="0x100",
        IOSubClass="0x609e", Protocol="0x108", ProtocolVer="0x1", SendMsgDepth=255,
        SendMsgSize=4096, RDMAReadDepth=4, RDMASize=65536, CapabilityMask="0x2b",
        ServicesCount=len(node.services), IDString="SRP target", Services=services)
    return tags(Iou=tags(ChangeID=1, MaxControllers=16, DiagDeviceId=0, OptionRom=0,
                         Ioc=controller))


def parse_options(arguments: Optional[Sequence[str]] = None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--leaves", type=int, default=2)
    parser.add_argument("--spines", type=int, default=2)
    parser.add_argument("--hosts", type=int, default=3, help="on each leaf")
    parser.add_argument("--uplinks", type=int, default=1, help="from each leaf to each spine")
    parser.add_argument("--time", type=int, default=1700000000)
    parser.add_argument("--no-stats", action="store_true", help="leave out the counters")
    for fault, meaning in FAULTS.items():
        parser.add_argument(f"--{fault}", action="append", default=[], help=meaning)
    return parser.parse_args(arguments)


def write(path: Path, *arguments: object) -> Path:
    """Takes the command line's arguments."""
    path.write_text("".join(Fabric(parse_options([str(word) for word in arguments])).xml()))
    return path


if __name__ == "__main__":
    sys.stdout.writelines(Fabric(parse_options()).xml())
