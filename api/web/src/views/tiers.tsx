// The load on each tier of links.
import { capitalised, count, gbps, percent } from "../format";
import { groupBy, mean, most, sum } from "../lists";
import { type Fabric, joinsSwitches, type Link } from "../map/model";
import { rankCount, rankName } from "../map/rows";
import { Meter } from "../parts/panel";
import { type Column, Table } from "../parts/table";

type Tier = [name: string, links: Link[]];

function capacity(links: Link[]): number | null {
  const rates = links.filter((link) => link.isUp !== false).map((link) => link.gbps);
  return rates.every((rate) => rate !== null) ? sum(rates) : null;
}

const COLUMNS: Column<Tier>[] = [
  ["Tier", ([name]) => capitalised(name), "tight"],
  [
    "Links up",
    ([, links]) => `${count(links.filter((link) => link.isUp).length)} of ${count(links.length)}`,
    "number",
  ],
  ["Capacity", ([, links]) => gbps(capacity(links)), "number"],
  ["Mean use", ([, links]) => <Meter value={mean(links.map((link) => link.use))} />],
  ["Busiest", ([, links]) => percent(most(links.map((link) => link.use))), "number"],
  ["Worst congestion", ([, links]) => <Meter value={most(links.map((link) => link.congestion))} />],
];

/** The upper rank of a link between adjacent ranks; then other trunks; then hosts'; then SHARP's. */
function tierOf(link: Link, ranks: number): number {
  if (!joinsSwitches(link)) return ranks + (link.b.device.type === "aggregation" ? 2 : 1);
  const [a, b] = [link.a.device.rank, link.b.device.rank];
  return a !== null && b !== null && Math.abs(a - b) === 1 ? Math.min(a, b) : ranks;
}

function tierName(tier: number, ranks: number): string {
  if (tier < ranks) return `${rankName(tier, ranks)} to ${rankName(tier + 1, ranks)}`;
  if (tier === ranks) return `${ranks ? "other, " : ""}between switches`;
  return tier === ranks + 1 ? "to hosts" : "to SHARP nodes";
}

export function Tiers({ fabric }: { fabric: Fabric }) {
  const ranks = rankCount(fabric);
  const tiers = [...groupBy(fabric.links, (link) => tierOf(link, ranks))]
    .sort(([a], [b]) => a - b)
    .map(([tier, links]): Tier => [tierName(tier, ranks), links]);
  return <Table rows={tiers} columns={COLUMNS} empty="There are no links." />;
}
