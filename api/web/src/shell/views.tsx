// Which view each address shows.
import { Notice } from "../parts/loaded";
import { Reports } from "../reports/reports";
import { href } from "../route";
import { AlertView } from "../views/alert";
import { AlertsView } from "../views/alerts";
import { CableView } from "../views/cable";
import { EventsView } from "../views/events";
import { JobView } from "../views/job";
import { MapView } from "../views/map";
import { NodeView } from "../views/node";
import { Overview } from "../views/overview";

export const SECTIONS = {
  "": "Overview",
  map: "Map",
  alerts: "Alerts",
  events: "Events",
  reports: "Reports",
  job: "Slow job",
};

/** However the address spells it, as the API does. Undefined if it is no GUID. */
function guidIn(text = ""): string | undefined {
  const digits = /^(?:0x)?([\da-f]{1,16})$/.exec(text.toLowerCase())?.[1];
  return digits && `0x${digits.padStart(16, "0")}`;
}

export function viewFor([section, subject, port = ""]: string[]) {
  const guid = guidIn(subject);
  if (!section) return <Overview />;
  if (section === "map") return <MapView />;
  if (section === "alerts") return subject ? <AlertView id={subject} /> : <AlertsView />;
  if (section === "events") return <EventsView />;
  if (section === "reports") return <Reports name={subject} />;
  if (section === "job") return <JobView />;
  if (section === "nodes" && guid) return <NodeView guid={guid} />;
  if (section === "cables" && guid && /^\d+$/.test(port))
    return <CableView guid={guid} port={Number(port)} />;
  return (
    <Notice>
      There is no such view. <a href={href("")}>Go to the overview</a>
    </Notice>
  );
}
