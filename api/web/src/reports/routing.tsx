import { useResource } from "../api/resource";
import type { Routes } from "../api/types";
import { clock, compact, count, plural } from "../format";
import { Loaded } from "../parts/loaded";
import { Figure, Meter, Panel } from "../parts/panel";
import { type Column, Table } from "../parts/table";
import { href } from "../route";
import { Outcome } from "./outcome";

function Report({ routes }: { routes: Routes }) {
  const { paths, routes_per_link: load } = routes;
  const columns: Column<Routes["hop_counts"][number]>[] = [
    ["Hops", (row) => row.hops, "tight"],
    ["Paths", (row) => count(row.paths), "tight"],
    ["Share", (row) => <Meter value={(100 * row.paths) / paths.delivered} />],
  ];
  return (
    <>
      <Outcome
        findings={routes.findings}
        sound="Every host reaches every other"
        gap={paths.unknown > 0 && `${plural(paths.unknown, "path")} could not be followed.`}
        detail={`The forwarding tables were read at ${clock(routes.tables_read_at)}.`}
      >
        <Figure label="Paths delivered" value={count(paths.delivered)} />
        <Figure
          label="Paths broken"
          value={count(paths.broken)}
          status={paths.broken > 0 && "critical"}
        />
        <Figure
          label="Tables read"
          value={`${count(routes.tables_read)} of ${count(routes.switches)}`}
        />
        <Figure
          label="Routes on a link"
          value={compact(load?.mean)}
          note={`the mean; from ${count(load?.minimum)} to ${count(load?.maximum)}`}
        />
      </Outcome>
      <Panel title="Path lengths" aside={<a href={href("map")}>Trace a path on the map</a>}>
        <Table rows={routes.hop_counts} columns={columns} empty="No path is delivered." />
      </Panel>
    </>
  );
}

export function RoutingReport() {
  return (
    <Loaded resource={useResource<Routes>("routes")}>
      {(routes) => <Report routes={routes} />}
    </Loaded>
  );
}
