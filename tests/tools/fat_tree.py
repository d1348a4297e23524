"""Prints a three-level fat tree as an ibnetdiscover dump that ibsim loads: fat_tree.py RADIX PODS

64 4 is the reference fabric: 4,096 adapters, 320 switches, 12,288 links, 24,576 ports.
40 40 is the large one: 16,000 adapters, 2,000 switches, 48,000 links, 96,000 ports.
Adapters come first and take LIDs from 1; the switches' LIDs follow. PODS must divide RADIX / 2,
or equal RADIX.
"""
import sys
from dataclasses import dataclass, field


@dataclass
class Node:
    name: str
    is_switch: bool
    guid: int
    lid: int
    peers: dict[int, tuple["Node", int]] = field(default_factory=dict)

    @property
    def label(self) -> str:
        return f'"{"S" if self.is_switch else "H"}-{self.guid:016x}"'

    @property
    def port_guid(self) -> str:
        return "" if self.is_switch else f"({self.guid + 1:x}) "


def connect(a: Node, a_port: int, b: Node, b_port: int) -> None:
    a.peers[a_port], b.peers[b_port] = (b, b_port), (a, a_port)


def build(radix: int, pods: int) -> list[Node]:
    half, parallel = radix // 2, radix // pods
    leaves = [(pod, leaf) for pod in range(pods) for leaf in range(half)]
    adapters = [f"n{pod}-{leaf}-{i} mlx5_0" for pod, leaf in leaves for i in range(half)]
    switches = [f"{role}{pod}-{i}" for pod, i in leaves for role in ("leaf", "spine")]
    switches += [f"core{group}-{i}" for group in range(half) for i in range(half // parallel)]
    nodes: dict[str, Node] = {}
    for names, first_guid in ((adapters, 0x0C42A10300000000), (switches, 0xB8CEF60300000000)):
        for i, name in enumerate(names, 1):
            nodes[name] = Node(name, names is switches, first_guid + 16 * i, len(nodes) + 1)

    def cable(a: str, a_port: int, b: str, b_port: int) -> None:
        connect(nodes[a], a_port, nodes[b], b_port)

    for pod, n in leaves:
        for i in range(half):
            cable(f"leaf{pod}-{n}", i + 1, f"n{pod}-{n}-{i} mlx5_0", 1)
            cable(f"leaf{pod}-{n}", half + i + 1, f"spine{pod}-{i}", n + 1)
            cable(f"spine{pod}-{n}", half + i + 1,
                  f"core{n}-{i // parallel}", pod * parallel + i % parallel + 1)
    return list(nodes.values())


def print_node(node: Node, radix: int) -> None:
    print(f"vendid=0x2c9\ndevid={0xD2F0 if node.is_switch else 0x101B:#x}")
    print(f"sysimgguid={node.guid:#x}")
    if node.is_switch:
        print(f"switchguid={node.guid:#x}({node.guid:x})")
        print(f'Switch\t{radix} {node.label}\t\t# "{node.name}"',
              f"enhanced port 0 lid {node.lid} lmc 0")
    else:
        print(f'caguid={node.guid:#x}\nCa\t1 {node.label}\t\t# "{node.name}"')
    own_lid = "" if node.is_switch else f"lid {node.lid} lmc 0 "
    for port, (peer, peer_port) in sorted(node.peers.items()):
        print(f"[{port}]{node.port_guid}\t{peer.label}[{peer_port}]{peer.port_guid}\t\t#",
              f'{own_lid}"{peer.name}" lid {peer.lid} 4xHDR')
    print()


if __name__ == "__main__":
    switch_ports, pod_count = map(int, sys.argv[1:3])
    for each in build(switch_ports, pod_count):
        print_node(each, switch_ports)
