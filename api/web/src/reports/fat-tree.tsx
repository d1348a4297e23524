import type { FatTree } from "../api/types";
import { byName, capitalised, count, gbps, plural, ratio, UNKNOWN } from "../format";
import { rankName } from "../map/rows";
import { useTree } from "../map/tree";
import { NodeLink } from "../parts/links";
import { Loaded } from "../parts/loaded";
import { Figure, Panel } from "../parts/panel";
import { type Column, Table } from "../parts/table";
import { Outcome } from "./outcome";

type Switch = FatTree["switches"][number];

const COLUMNS: Column<Switch>[] = [
  ["Switch", (node) => <NodeLink node={node} />],
  ["Rank", ({ rank }) => rank ?? UNKNOWN, "number"],
  ["Hosts", ({ hosts }) => count(hosts), "number"],
  ["Uplinks", ({ uplinks }) => count(uplinks), "number"],
  ["Downlinks", ({ downlinks }) => count(downlinks), "number"],
  ["Capacity up", ({ uplink_gbps }) => gbps(uplink_gbps), "number"],
  ["Oversubscription", ({ oversubscription }) => ratio(oversubscription), "number"],
  ["For each host", ({ host_gbps }) => gbps(host_gbps), "number"],
];

const poorestFirst = (a: Switch, b: Switch) =>
  (a.host_gbps ?? Number.MAX_VALUE) - (b.host_gbps ?? Number.MAX_VALUE) || byName(a.name, b.name);

function Report({ tree }: { tree: FatTree }) {
  const { ranks, unknown_ports: unknown } = tree;
  const gap = ranks.length
    ? unknown > 0 && `${plural(unknown, "port")} could not be seen.`
    : "This fabric is no fat tree.";
  return (
    <>
      <Outcome findings={tree.findings} sound="The fat tree is regular" gap={gap}>
        {ranks.map((rank, index) => (
          <Figure
            label={capitalised(rankName(index, ranks.length))}
            value={count(rank.length)}
            note={`switches of rank ${index}`}
          />
        ))}
        <Figure label="Bisection bandwidth" value={gbps(tree.bisection_gbps)} />
        <Figure
          label="The worst-served host"
          value={gbps(tree.worst_host_gbps)}
          note="when all hosts send at once"
        />
      </Outcome>
      <Panel title="Switches" aside="least bandwidth for each host first">
        <Table
          rows={[...tree.switches].sort(poorestFirst)}
          columns={COLUMNS}
          first={15}
          empty="There are no switches."
        />
      </Panel>
    </>
  );
}

export function FatTreeReport() {
  return <Loaded resource={useTree()}>{(tree) => <Report tree={tree} />}</Loaded>;
}
