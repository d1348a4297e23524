// The silences and acknowledgements that are in force.
import type { Silence } from "../api/types";
import { clock, prose } from "../format";
import { href } from "../route";
import { ChangeButton } from "./change";
import { type Column, Table } from "./table";

function Covers({ silence: { scope, rule, alert } }: { silence: Silence }) {
  const text = [scope && prose(scope), rule && `rule ${rule}`].filter(Boolean).join(", ");
  return (
    <>
      {text} {alert && <a href={href(`alerts/${alert}`)}>one alert</a>}
    </>
  );
}

function EndButton({ silence }: { silence: Silence }) {
  return (
    <ChangeButton key={silence.id} title="End" method="DELETE" resource={`silences/${silence.id}`}>
      <p>
        This ends {silence.owner}’s {silence.kind}, “{silence.reason}”.
      </p>
    </ChangeButton>
  );
}

const COLUMNS: Column<Silence>[] = [
  ["Kind", (silence) => silence.kind, "tight"],
  ["Covers", (silence) => <Covers silence={silence} />],
  ["Reason", (silence) => silence.reason],
  ["By", (silence) => silence.owner],
  ["Until", (silence) => clock(silence.expires_at), "tight"],
  ["", (silence) => <EndButton silence={silence} />, "number"],
];

export function Silences({ silences }: { silences: Silence[] }) {
  return <Table rows={silences} columns={COLUMNS} empty="Nothing is silenced or acknowledged." />;
}
