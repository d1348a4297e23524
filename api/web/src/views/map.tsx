// The whole map, with what stands out on it as a list that a keyboard can reach.
import { useFaults } from "../api/faults";
import { count, plural, prose } from "../format";
import { MapCanvas } from "../map/canvas";
import {
  deviceStatus,
  isFault,
  linkStatus,
  type Mode,
  MODES,
  notableLinks,
  SCALES,
} from "../map/colouring";
import { type Selection, useSelection } from "../map/highlight";
import { Legend } from "../map/legend";
import { type Device, isSwitch, type Link, useFabric } from "../map/model";
import { linkFigures } from "../map/pick";
import { useTree, withTree } from "../map/tree";
import { onSubmit } from "../parts/form";
import { CableLink, NodeLink } from "../parts/links";
import { Loaded, Notice } from "../parts/loaded";
import { NodeSearch } from "../parts/node-search";
import { Panel, Switcher } from "../parts/panel";
import { Mark } from "../parts/status";
import { useFirst } from "../parts/table";
import { choice, go, hrefWith, parameter, type Query } from "../route";
import { useScope } from "../shell/scope";

const WINDOW_SECONDS = { brief: undefined, "1h": 3600, "24h": 86400 };
const NOTHING = { node: null, from: null, to: null, hosts: null };

const highlight = (query: Query) => go(hrefWith({ ...NOTHING, ...query }));

function Pickers({ caption }: Selection) {
  return (
    <div class="stack">
      <NodeSearch label="A switch or host" onPick={({ guid }) => highlight({ node: guid })} />
      <form class="line" onSubmit={onSubmit(highlight)}>
        <input
          name="from"
          required
          aria-label="Path from"
          placeholder="Path from"
          defaultValue={parameter("from")}
        />
        <input
          name="to"
          required
          aria-label="Path to"
          placeholder="to"
          defaultValue={parameter("to")}
        />
        <button>Trace</button>
      </form>
      <form class="line" onSubmit={onSubmit(highlight)}>
        <input
          name="hosts"
          required
          aria-label="A job's hosts"
          placeholder="A job’s hosts: gpu[001-064]"
          defaultValue={parameter("hosts")}
        />
        <button>Show</button>
      </form>
      {caption && (
        <p role="status">
          {caption} <a href={hrefWith(NOTHING)}>Clear</a>
        </p>
      )}
    </div>
  );
}

function LinkList({ links, empty }: { links: Link[]; empty: string }) {
  const [shown, more] = useFirst(links, 8);
  if (!links.length) return <Notice>{empty}</Notice>;
  return (
    <>
      <ul class="findings">
        {shown.map((link) => (
          <li>
            {linkStatus(link) !== "ok" && <Mark status={linkStatus(link)} />}
            <div>
              <CableLink a={link.a} b={link.b} />
              <div class="details" title={link.fault && prose(link.fault.message)}>
                {link.fault && <code>{link.fault.rule}</code>}
                {linkFigures(link).map((figure) => (
                  <span>{figure}</span>
                ))}
              </div>
            </div>
          </li>
        ))}
      </ul>
      {more}
    </>
  );
}

function Notable({ mode, links }: { mode: Mode; links: Link[] }) {
  const notable = notableLinks(mode, links);
  const unread = links.filter((link) => linkStatus(link) === "unknown").length;
  const title =
    mode === "health"
      ? "Faulty links"
      : `${MODES[mode]} of ${SCALES[mode].text(SCALES[mode].notable)} or more`;
  return (
    <Panel title={title} aside={count(notable.length)}>
      <LinkList
        links={notable}
        empty={unread ? `None, but there is no reading for ${plural(unread, "link")}.` : "None."}
      />
    </Panel>
  );
}

function FaultySwitches({ devices }: { devices: Device[] }) {
  const faulty = devices.filter((device) => isSwitch(device) && isFault(deviceStatus(device)));
  const [shown, more] = useFirst(faulty, 8);
  if (!faulty.length) return null;
  return (
    <Panel title="Faulty switches" aside={count(faulty.length)}>
      <ul class="findings">
        {shown.map((device) => (
          <li>
            <Mark status={deviceStatus(device)} />
            <div>
              <NodeLink node={device} />
              <div class="details">
                <code>{device.fault?.rule ?? "gone"}</code>
              </div>
            </div>
          </li>
        ))}
      </ul>
      {more}
    </Panel>
  );
}

export function MapView() {
  const { at } = useScope();
  const mode = choice("colour", MODES);
  const windows = { brief: at ? "5 min" : "Last sweep", "1h": "1 h", "24h": "24 h" };
  const tree = useTree();
  const fabric = useFabric(useFaults(), WINDOW_SECONDS[choice("over", windows)]);
  const selection = useSelection(fabric.data);
  return (
    <div class="map-view">
      <Panel
        title="Fabric map"
        aside={
          <>
            <Switcher name="colour" choices={MODES} />
            <Switcher name="over" choices={windows} />
          </>
        }
      >
        <Loaded resource={withTree(fabric, tree)}>
          {(data) => (
            <MapCanvas fabric={data} tree={tree.data} mode={mode} {...selection} takesWheel />
          )}
        </Loaded>
        <Legend mode={mode} />
      </Panel>
      <div class="column">
        <Panel title="Highlight">
          <Pickers {...selection} />
        </Panel>
        {selection.highlight?.withWires && (
          <Panel title="Highlighted links">
            <LinkList links={selection.highlight.links} empty="None." />
          </Panel>
        )}
        {fabric.data && <Notable mode={mode} links={fabric.data.links} />}
        {fabric.data && mode === "health" && <FaultySwitches devices={fabric.data.devices} />}
      </div>
    </div>
  );
}
