// One verdict, then why, then where.
import { Faults, useFaults } from "../api/faults";
import { useResource } from "../api/resource";
import type { Cable, FabricEvent, Finding, Page, Status } from "../api/types";
import { clock, compact, count, plural, prose } from "../format";
import { groupBy } from "../lists";
import { MapCanvas } from "../map/canvas";
import { Legend } from "../map/legend";
import { type Fabric, useFabric } from "../map/model";
import { useTree, withTree } from "../map/tree";
import { FaultList, RuleCounts } from "../parts/findings";
import { CableLink } from "../parts/links";
import { Loaded } from "../parts/loaded";
import { Panel } from "../parts/panel";
import { Verdict } from "../parts/status";
import { type Column, Table } from "../parts/table";
import { href } from "../route";
import { useScope } from "../shell/scope";
import { Tiers } from "./tiers";
import { Vitals } from "./vitals";

const MOST_UNFOLDED = 5;
const TITLES: Record<Status, string> = {
  ok: "Healthy",
  info: "Healthy",
  warning: "Needs attention",
  critical: "Critical",
  unknown: "Health unknown",
};

/** With nothing measured, that no alert fired proves nothing: the daemon may have been off. */
function pastStatus(faults: Faults | undefined, fabric: Fabric | undefined): Status {
  if (!faults || faults.alerts.some(({ rule }) => rule === "monitor-blind")) return "unknown";
  if (!fabric?.links.some((link) => link.use !== null)) return "unknown";
  return faults.alerts[0]?.severity ?? "ok";
}

function Judgement({ faults, fabric }: { faults?: Faults; fabric?: Fabric }) {
  const { summary, at, isConnected } = useScope();
  if (!isConnected)
    return <Verdict status="unknown" title={TITLES.unknown} detail="The daemon does not answer." />;
  const status = at ? pastStatus(faults, fabric) : summary.status;
  const all = faults?.all ?? [];
  const worst =
    all.find(({ rule }) => rule === "monitor-blind") ??
    all.find(({ severity }) => severity === status);
  const alerts = faults?.alerts.length ? `: ${plural(faults.alerts.length, "alert")}` : "";
  const quiet =
    status === "ok"
      ? "No fault in what could be read."
      : at && fabric && "Nothing was measured at this time.";
  return (
    <Verdict
      status={status}
      title={TITLES[status] + alerts}
      detail={worst ? prose(worst.message) : quiet}
    />
  );
}

const CABLE_COLUMNS: Column<Cable>[] = [
  ["Cable", (cable) => <CableLink {...cable} />],
  ["Errors", (cable) => compact(cable.errors), "number"],
  ["Flaps", (cable) => count(cable.flaps), "number"],
  [
    "BER, 5 min",
    ({ bit_error_rate_5m: rate }) => (rate ? rate.toExponential(1) : count(rate)),
    "number",
  ],
];

function WorstCables() {
  const { at } = useScope();
  const query = at ? { metric: "errors", to: at, last: 86400 } : {};
  const cables = useResource<Page<Cable>>(at ? "top" : "cables", { ...query, limit: 5 });
  return (
    <Panel title="Worst cables" aside="over 24 h">
      <Loaded resource={cables}>
        {({ items }) => (
          <Table
            rows={items}
            columns={CABLE_COLUMNS.slice(0, at ? 3 : 4)}
            empty="No error or flap has been counted."
          />
        )}
      </Loaded>
    </Panel>
  );
}

/** A rule with many alerts shows its worst, so that it cannot crowd out the other causes. */
function Causes({ faults }: { faults: Faults }) {
  if (faults.all.length <= MOST_UNFOLDED) return <FaultList faults={faults} />;
  const firstOfEach = <Item extends Finding>(items: Item[]) =>
    [...groupBy(items, ({ rule }) => rule).values()].flatMap((group) => group.slice(0, 1));
  return (
    <>
      <RuleCounts faults={faults} />
      <h3>The worst of each kind</h3>
      <FaultList
        faults={new Faults(firstOfEach(faults.alerts), firstOfEach(faults.others))}
        first={MOST_UNFOLDED}
      />
    </>
  );
}

function LatestEvents() {
  const events = useResource<Page<FabricEvent>>("events", { to: useScope().at, limit: 4 });
  const columns: Column<FabricEvent>[] = [
    ["Time", ({ at }) => clock(at), "tight"],
    [
      "What happened",
      ({ type, message }) => (
        <span class="clipped">
          <code>{type}</code> {prose(message)}
        </span>
      ),
    ],
  ];
  return (
    <Panel title="Latest events" aside={<a href={href("events")}>All events</a>}>
      <Loaded resource={events}>
        {({ items }) => <Table rows={items} columns={columns} empty="None yet." />}
      </Loaded>
    </Panel>
  );
}

export function Overview() {
  const faults = useFaults();
  const fabric = useFabric(faults);
  const tree = useTree();
  return (
    <>
      <Judgement faults={faults.data} fabric={fabric.data} />
      <Vitals fabric={fabric.data} tree={tree.data} />
      <div class="overview">
        <div class="column">
          <Panel title="Alerts, by cause" aside={<a href={href("alerts")}>All alerts</a>}>
            <Loaded resource={faults}>{(data) => <Causes faults={data} />}</Loaded>
          </Panel>
          <WorstCables />
          <LatestEvents />
        </div>
        <div class="column">
          <Panel title="Fabric map" aside={<a href={href("map")}>Open the map</a>}>
            <Loaded resource={withTree(fabric, tree)}>
              {(data) => <MapCanvas fabric={data} tree={tree.data} mode="health" />}
            </Loaded>
            <Legend mode="health" />
          </Panel>
          <Panel title="Use and congestion, by tier">
            <Loaded resource={fabric}>{(data) => <Tiers fabric={data} />}</Loaded>
          </Panel>
        </div>
      </div>
    </>
  );
}
