// The state of ports, for a switch, a host and a cable alike.
import type { Faults } from "../api/faults";
import type { Port, Status } from "../api/types";
import { clock, compact, gbps, UNKNOWN } from "../format";
import { cableHref, endText, NodeLink } from "./links";
import { Meter } from "./panel";
import { Mark } from "./status";
import { type Column, Table } from "./table";

export const farEnd = (port: Port) => port.peer ?? port.lost_peer;

/** As counter_is_error() has it. The others count traffic or congestion, which are no faults. */
export const isErrorCounter = (name: string) =>
  !/_bytes$|_packets$|wait|ecn$|congest|wasted|bubble/.test(name);

/** Those that any of the ports has. */
export const counterNames = (ports: Port[]) => [
  ...new Set(ports.flatMap((port) => Object.keys(port.counters ?? {}))),
];

/** Undefined for a port with no cable. */
export function portStatus(port: Port, faults: Faults): Status | undefined {
  const far = farEnd(port);
  const fault = faults.at(port) ?? (far && faults.at(far));
  if (fault) return fault.severity;
  if (port.state === "unknown") return "unknown";
  if (port.lost_peer) return "warning";
  if (!port.peer) return undefined;
  if (!port.counters && port.state === "active") return "info"; // the past has none to vouch by
  const states = Object.values(port.counters ?? {}).map(({ state }) => state);
  const isUnread = !states.length || states.includes("unreachable");
  return isUnread || port.state !== "active" ? "unknown" : "ok";
}

export function stateText(port: Port): string {
  if (port.lost_at) return `down since ${clock(port.lost_at)}`;
  return port.state === "down" ? `down (${port.physical_state})` : port.state;
}

export function rateText({ lanes, speed, gbps: rate }: Port): string {
  return lanes && speed ? `${lanes}x ${speed}, ${gbps(rate)}` : UNKNOWN;
}

function errorsText({ counters }: Port): string {
  const errors = Object.entries(counters ?? {}).filter(
    ([name, { total }]) => isErrorCounter(name) && total !== null,
  );
  const counted = errors.filter(([, { total }]) => total !== "0");
  if (!counted.length) return errors.some(([, { state }]) => state === "ok") ? "none" : UNKNOWN;
  return counted.map(([name, { total }]) => `${name} ${compact(Number(total))}`).join(", ");
}

export function PortTable({
  ports,
  faults,
  withNames,
}: {
  ports: Port[];
  faults: Faults;
  withNames?: boolean;
}) {
  const state = (port: Port) => {
    const status = portStatus(port, faults);
    return (
      <>
        {status && <Mark status={status} />} {stateText(port)}
      </>
    );
  };
  const peer = (port: Port) => {
    const far = farEnd(port);
    return far ? (
      <>
        <NodeLink node={far} /> port {far.port}
      </>
    ) : (
      UNKNOWN
    );
  };
  const columns: Column<Port>[] = [
    [
      "Port",
      (port) => (
        <a href={cableHref(port)}>{withNames ? endText(port) : (port.label ?? port.port)}</a>
      ),
      "tight",
    ],
    ["State", state],
    ["Rate", rateText],
    ["Cabled to", peer],
    ["Sending", (port) => port.peer && <Meter value={port.transmit?.utilization_percent} />],
    ["Receiving", (port) => port.peer && <Meter value={port.receive?.utilization_percent} />],
    ["Errors in all", errorsText],
  ];
  const hasCounters = ports.some((port) => port.counters);
  return (
    <Table
      rows={ports}
      columns={hasCounters ? columns : columns.slice(0, 4)}
      first={256}
      empty="No ports."
    />
  );
}
