// One cable, by either of its ends.
import { placeOf } from "../api/alerts";
import { type Faults, useFaults } from "../api/faults";
import { useResource } from "../api/resource";
import type { Counter, Port } from "../api/types";
import { capitalised, count, prose, UNKNOWN } from "../format";
import { FaultPanel } from "../parts/findings";
import { endText, MapLink, NodeLink } from "../parts/links";
import { Loaded } from "../parts/loaded";
import { Panel } from "../parts/panel";
import {
  counterNames,
  farEnd,
  isErrorCounter,
  portStatus,
  rateText,
  stateText,
} from "../parts/ports";
import { Verdict, worstStatus } from "../parts/status";
import { type Column, Table } from "../parts/table";
import { useScope } from "../shell/scope";
import { CableHistory } from "./cable-history";

function CounterCell({ counter }: { counter: Counter | undefined }) {
  if (!counter) return <>{UNKNOWN}</>;
  return (
    <span class={counter.total === "0" ? "muted" : ""}>
      {counter.state !== "ok" && <small>{counter.state} </small>}
      {count(counter.total === null ? null : BigInt(counter.total))}
    </span>
  );
}

function Counters({ ends }: { ends: Port[] }) {
  const columns: Column<string>[] = [
    ["Counter", (name) => <code>{name}</code>],
    ...ends.map((end): Column<string> => [
      endText(end),
      (name) => <CounterCell counter={end.counters?.[name]} />,
      "number",
    ]),
  ];
  return (
    <Table
      rows={counterNames(ends).sort(
        (a, b) => Number(isErrorCounter(b)) - Number(isErrorCounter(a)),
      )}
      columns={columns}
      empty="No counter has been read."
    />
  );
}

function Headline({ port, read, faults }: { port: Port; read: Port[]; faults: Faults }) {
  const far = farEnd(port);
  const statuses = read.map((end) => portStatus(end, faults));
  if (port.peer && read.length < 2) statuses.push("unknown");
  return (
    <Verdict
      status={worstStatus(statuses) ?? "info"}
      title={far ? `${endText(port)} ↔ ${endText(far)}` : `${endText(port)} has no cable`}
      detail={capitalised(stateText(port)) + (port.peer ? ` · ${rateText(port)}` : "")}
    >
      <NodeLink node={port} />
      {far && <NodeLink node={far} />}
      <MapLink guid={port.guid} />
    </Verdict>
  );
}

export function CableView({ guid, port }: { guid: string; port: number }) {
  const { at } = useScope();
  const near = useResource<Port>(`ports/${guid}/${port}`, { at });
  const farPlace = near.data && farEnd(near.data);
  const far = useResource<Port>(near.data?.peer ? `ports/${placeOf(near.data.peer)}` : null, {
    at,
  });
  const faults = useFaults();
  if (!near.data && !near.error) return <Loaded resource={near}>{() => null}</Loaded>;

  // A port that has left the fabric still has its history.
  const fault = faults.data?.at({ guid, port });
  const gone = {
    guid,
    port,
    name: fault?.subjects.find((subject) => subject.guid === guid)?.name ?? guid,
  };
  const ends = [near.data ?? gone, ...(farPlace ? [farPlace] : [])];
  const read = [near.data, far.data].filter((end) => end !== undefined);
  const own = faults.data?.about((subject) =>
    ends.some((end) => placeOf(end) === placeOf(subject)),
  );
  return (
    <>
      {near.data && faults.data && <Headline port={near.data} read={read} faults={faults.data} />}
      {!near.data && (
        <Verdict
          status={fault?.severity ?? "unknown"}
          title={endText(gone)}
          detail={capitalised(prose(near.error?.message ?? ""))}
        />
      )}
      <Loaded resource={{ data: own, error: faults.error }}>
        {(data) => <FaultPanel faults={data} />}
      </Loaded>
      <div class={at ? "" : "with-side"}>
        <CableHistory ends={ends} read={read} blamed={own?.alerts ?? []} />
        {!at && (
          <Panel title="Counters, in all">
            <Counters ends={read} />
          </Panel>
        )}
      </div>
    </>
  );
}
