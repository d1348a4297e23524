// A switch as its faceplate, or an adapter as its host.
import { NOT_FOUND } from "../api/client";
import { type Faults, useFaults } from "../api/faults";
import { useResource } from "../api/resource";
import type { FabricEvent, FabricNode, Host, Page, Port, Status } from "../api/types";
import { capitalised, plainNames, plural, prose } from "../format";
import { EventTable } from "../parts/events";
import { FaultPanel } from "../parts/findings";
import { MapLink } from "../parts/links";
import { Loaded } from "../parts/loaded";
import { Panel } from "../parts/panel";
import { farEnd, portStatus, PortTable } from "../parts/ports";
import { Verdict, worstStatus } from "../parts/status";
import { useScope } from "../shell/scope";
import { Faceplate } from "./faceplate";

interface Props {
  node: FabricNode;
  ports: Port[];
  faults: Faults;
}

const HOST_STATUS = { good: "ok", unknown: "unknown", bad: "critical" } as const;

function statusOf({ node, ports, faults }: Props): Status {
  const own = [faults.at(node)?.severity, node.silent ? ("unknown" as const) : undefined];
  return worstStatus([...own, ...ports.map((port) => portStatus(port, faults))]) ?? "unknown";
}

function identity({ node, ports }: Props): string {
  const lid = ports.find((port) => port.lid)?.lid;
  const up =
    node.type === "switch" &&
    `${ports.filter((port) => port.peer).length} of ${plural(ports.length, "port")} up`;
  const description = node.description !== plainNames(node.name) && node.description;
  return [capitalised(node.type), up, node.guid, lid && `LID ${lid}`, description]
    .filter(Boolean)
    .join(" · ");
}

function Troubles({ faults, guids }: { faults: Faults; guids: string[] }) {
  const own = faults.about(({ guid }) => guids.includes(guid ?? ""));
  return <FaultPanel faults={own} />;
}

function SwitchDetails(props: Props) {
  const { node, ports, faults } = props;
  return (
    <>
      <Verdict status={statusOf(props)} title={plainNames(node.name)} detail={identity(props)} />
      <Panel title="Faceplate" aside={<MapLink guid={node.guid} />}>
        <Faceplate {...props} />
      </Panel>
      <Troubles faults={faults} guids={[node.guid]} />
      <Panel title="Cabled ports">
        <PortTable ports={ports.filter(farEnd)} faults={faults} />
      </Panel>
    </>
  );
}

/** An adapter that names no host stands for itself, as does any in the past. */
function HostDetails(props: Props) {
  const { node, faults } = props;
  const { at } = useScope();
  const [name = ""] = node.name.split(" ");
  const isHost = !at && node.type === "adapter" && /^\w[\w.-]*$/.test(name);
  const found = useResource<Host>(isHost ? `hosts/${name}` : null).data;
  const host = found?.ports.some(({ guid }) => guid === node.guid) ? found : undefined;
  const ports = host?.ports ?? props.ports;
  return (
    <>
      {host ? (
        <Verdict
          status={HOST_STATUS[host.verdict]}
          title={`${host.name}: ${host.verdict}`}
          detail={prose(host.reason ?? "")}
        />
      ) : (
        <Verdict status={statusOf(props)} title={node.name} />
      )}
      <Panel
        title="Adapters"
        aside={
          <>
            <span>{identity(props)}</span>
            <MapLink guid={node.guid} />
          </>
        }
      >
        <PortTable ports={ports} faults={faults} withNames />
      </Panel>
      <Troubles faults={faults} guids={ports.map(({ guid }) => guid)} />
    </>
  );
}

export function NodeView({ guid }: { guid: string }) {
  const { at } = useScope();
  const node = useResource<FabricNode>(`nodes/${guid}`, { at });
  const ports = useResource<Page<Port>>(node.data ? "ports" : null, { guid, at });
  const events = useResource<Page<FabricEvent>>("events", { guid, to: at, limit: 200 });
  const faults = useFaults();
  const data = node.data &&
    ports.data &&
    faults.data && {
      node: node.data,
      ports: ports.data.items.filter(({ port }) => port > 0), // 0 is the switch itself
      faults: faults.data,
    };
  const lastName = events.data?.items
    .flatMap(({ subjects }) => subjects)
    .find((subject) => subject.guid === guid)?.name;
  return (
    <>
      {node.error?.status === NOT_FOUND ? (
        <>
          <Verdict
            status={faults.data?.at({ guid })?.severity ?? "unknown"}
            title={`${plainNames(lastName ?? guid)} is not on the fabric`}
            detail={capitalised(prose(node.error.message))}
          />
          {faults.data && <Troubles faults={faults.data} guids={[guid]} />}
        </>
      ) : (
        <Loaded resource={{ data, error: node.error ?? ports.error ?? faults.error }}>
          {(props) =>
            props.node.type === "switch" ? <SwitchDetails {...props} /> : <HostDetails {...props} />
          }
        </Loaded>
      )}
      <Panel title="Events">
        <Loaded resource={events}>{({ items }) => <EventTable events={items} first={10} />}</Loaded>
      </Panel>
    </>
  );
}
