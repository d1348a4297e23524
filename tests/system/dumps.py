"""Random fabrics, and the text that each tool would print for one."""
import random
from dataclasses import dataclass, field

# ibnetdiscover's name, subnet.lst's and db_csv's.
SPEEDS = [("SDR", "2.5", 1), ("QDR", "10", 4), ("FDR10", "FDR10", 1 << 16), ("EDR", "25", 512),
          ("NDR", "100", 2052), ("XDR", "200", 1 << 24)]
WIDTH_CODES = {1: 1, 2: 16, 4: 2, 12: 8}
NAMES = ["node01 mlx5_0", "MF0;leaf:MQM8700/U1", "rack #4 ", 'the "old" one', "it's {here}", "",
         "a lid 7 4xSDR", "[1](2)", "nœud", "=1+1", "speeds=9", "back\\slash &lt;"]


@dataclass(eq=False)
class Node:
    guid: int
    is_switch: bool
    port_count: int
    name: str
    lid: int
    links: dict = field(default_factory=dict)  # by port: far node, far port, lanes, speed


def connect(a, a_port, b, b_port, lanes=4, speed=SPEEDS[3]):
    a.links[a_port], b.links[b_port] = (b, b_port, lanes, speed), (a, a_port, lanes, speed)


def random_fabric(seed):
    """Connected, with parallel links, loopbacks and awkward names."""
    rng = random.Random(seed)
    nodes = []

    def add(is_switch):
        nodes.append(Node(rng.getrandbits(60) << 4, is_switch, 36 if is_switch else 1,
                          rng.choice(NAMES), len(nodes) + 1))
        return nodes[-1]

    def cable(a, b):
        free = [set(range(1, node.port_count + 1)) - set(node.links) for node in (a, b)]
        a_port = rng.choice(sorted(free[0]))
        b_port = rng.choice(sorted(free[1] - ({a_port} if a is b else set())))
        connect(a, a_port, b, b_port, rng.choice(list(WIDTH_CODES)), rng.choice(SPEEDS))

    switches = [add(True)]
    for _ in range(rng.randrange(5)):
        cable(rng.choice(switches), add(True))
        switches.append(nodes[-1])
    for _ in range(rng.randrange(6)):
        cable(rng.choice(switches), rng.choice(switches))
    for _ in range(rng.randrange(1, 9)):
        cable(rng.choice(switches), add(False))
    rng.shuffle(nodes)
    return nodes


def ends(nodes):
    for node in nodes:
        for port, link in sorted(node.links.items()):
            yield node, port, *link


def ibnetdiscover(nodes):
    def node_id(node):
        return f'"{"S" if node.is_switch else "H"}-{node.guid:016x}"'

    def port_id(node, port):
        return f"[{port}]" + ("" if node.is_switch else f"({node.guid:x}) ")

    for node in nodes:
        yield "vendid=0x2c9"
        yield (f'{"Switch" if node.is_switch else "Ca"}\t{node.port_count} {node_id(node)}\t\t'
               f'# "{node.name}"' + f" base port 0 lid {node.lid} lmc 0" * node.is_switch)
        own = "" if node.is_switch else f"lid {node.lid} lmc 0 "
        for _, port, far, far_port, lanes, speed in ends([node]):
            yield (f"{port_id(node, port)}\t{node_id(far)}{port_id(far, far_port)}\t\t"
                   f'# {own}"{far.name}" lid {far.lid} {lanes}x{speed[0]}')


def port_report(nodes):
    def end(node, port):
        return f'{"SW" if node.is_switch else "CA"} {node.lid:5} {port:2} {node.guid:#018x}'

    for node, port, far, far_port, lanes, speed in ends(nodes):
        yield (f"{end(node, port)} {lanes}x {speed[0]} - {end(far, far_port)} "
               f"( '{node.name}' - '{far.name}' )")


def subnet_lst(nodes):
    def end(node, port):
        guids = " ".join(f"{kind}GUID:{node.guid:016x}" for kind in ("System", "Node", "Port"))
        return (f'{{ {"SW" if node.is_switch else "CA"} Ports:{node.port_count:02X} {guids} '
                f"VenID:0002C9 DevID:0 Rev:0 {{{node.name}}} LID:{node.lid:04X} PN:{port:02X} }}")

    for node, port, far, far_port, lanes, speed in ends(nodes):
        yield f"{end(node, port)} {end(far, far_port)} PHY={lanes}x LOG=ACT SPD={speed[1]}"


def db_csv(nodes):
    yield from ("START_NODES", "NodeDesc,NumPorts,NodeType,NodeGUID")
    for node in nodes:
        yield f'"{node.name}",{node.port_count},{1 + node.is_switch},{node.guid:#018x}'
    yield from ("END_NODES", "START_PORTS", "NodeGuid,PortNum,LID,LinkWidthActv,LinkSpeedActv")
    for node in nodes:
        yield f"{node.guid:#018x},{int(not node.is_switch)},{node.lid},N/A,N/A"
        for _, port, _, _, lanes, speed in ends([node]):
            yield f"{node.guid:#018x},{port},{node.lid},{WIDTH_CODES[lanes]},{speed[2]}"
    yield from ("END_PORTS", "START_LINKS", "NodeGuid1,PortNum1,NodeGuid2,PortNum2")
    for node, port, far, far_port, _, _ in ends(nodes):
        if (node.guid, port) < (far.guid, far_port):
            yield f"{node.guid:#018x},{port},{far.guid:#018x},{far_port}"
    yield "END_LINKS"


FORMATS = [ibnetdiscover, port_report, subnet_lst, db_csv]


def text_of(render, nodes):
    return "".join(line + "\n" for line in render(nodes))


def expected_ends(nodes):
    """What linked_ends() should give."""
    return {(node.guid, port): (node.name, node.lid, far.guid, far_port, lanes, speed[0])
            for node, port, far, far_port, lanes, speed in ends(nodes)}


def linked_ends(snapshot):
    descriptions = {node["guid"]: node["description"] for node in snapshot["nodes"]}
    return {(int(port["guid"], 16), port["port"]):
            (descriptions[port["guid"]], port["lid"], int(port["peer"]["guid"], 16),
             port["peer"]["port"], port["lanes"], port["speed"])
            for port in snapshot["ports"] if port["peer"]}
