import type { FabricEvent } from "../api/types";
import { clock, prose } from "../format";
import { hrefWith } from "../route";
import { Subjects } from "./links";
import { Mark } from "./status";
import { type Column, Table } from "./table";

const COLUMNS: Column<FabricEvent>[] = [
  [
    "Time",
    ({ at }) => (
      <a href={hrefWith({ at })} title={`Go back to ${at}`}>
        {clock(at)}
      </a>
    ),
    "tight",
  ],
  [
    "Event",
    ({ severity, type }) => (
      <>
        <Mark status={severity} /> <code>{type}</code>
      </>
    ),
    "tight",
  ],
  ["What happened", ({ message }) => prose(message)],
  ["Where", ({ subjects }) => <Subjects subjects={subjects} />],
];

export function EventTable({ events, first }: { events: FabricEvent[]; first?: number }) {
  return <Table rows={events} columns={COLUMNS} first={first} empty="No event in this time." />;
}
