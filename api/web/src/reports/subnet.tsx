import { useResource } from "../api/resource";
import type { Managers } from "../api/types";
import { NodeLink } from "../parts/links";
import { Loaded } from "../parts/loaded";
import { Panel } from "../parts/panel";
import { type Column, Table } from "../parts/table";
import { Outcome } from "./outcome";

const COLUMNS: Column<Managers["managers"][number]>[] = [
  ["Runs on", (manager) => <NodeLink node={manager} />],
  ["State", ({ state }) => state],
  ["Priority", ({ priority }) => priority, "number"],
];

export function SubnetReport() {
  return (
    <Loaded resource={useResource<Managers>("sm")}>
      {({ findings, managers, managers_read, sa_state }) => (
        <>
          <Outcome
            findings={findings}
            sound="The subnet is managed and sound"
            gap={!managers_read && "The managers were not read."}
            detail={`Subnet administrator: ${sa_state}.`}
          />
          <Panel title="Subnet managers">
            <Table rows={managers} columns={COLUMNS} empty="None was found." />
          </Panel>
        </>
      )}
    </Loaded>
  );
}
