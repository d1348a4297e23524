// What the address asks the map to pick out: a node, a path, or the hosts of a job.
import { useMemo } from "preact/hooks";
import { MOST_ITEMS, placeOf } from "../api/alerts";
import { useResource } from "../api/resource";
import type { End, Job, Trace } from "../api/types";
import { plural } from "../format";
import { parameter } from "../route";
import { useScope } from "../shell/scope";
import { type Device, type Fabric, PAST_SECONDS } from "./model";
import type { Highlight } from "./scene";

export interface Selection {
  highlight?: Highlight;
  focus?: Device;
  /** What is picked out, or why nothing is. */
  caption?: string;
}

function linksAt(fabric: Fabric, ends: End[]) {
  const byPlace = new Map(
    fabric.links.flatMap((link) => [link.a, link.b].map((end) => [placeOf(end), link] as const)),
  );
  return ends.flatMap((end) => byPlace.get(placeOf(end)) ?? []);
}

export function useSelection(fabric: Fabric | undefined): Selection {
  const { at } = useScope();
  const [node, from, to, hosts] = ["node", "from", "to", "hosts"].map(parameter);
  const trace = useResource<Trace>(from && to && !at ? "trace" : null, { from, to });
  // `to` is a host above, and a time here.
  const job = useResource<Job>(hosts ? "job" : null, {
    hosts,
    to: at,
    last: PAST_SECONDS,
    limit: MOST_ITEMS * 10,
  });
  const problem =
    from && at
      ? "Routes are not kept, so a path is shown only live."
      : (trace.error ?? job.error)?.message;
  return useMemo(() => {
    if (!fabric) return {};
    if (trace.data) {
      const { hops, outcome, note } = trace.data;
      return {
        highlight: { links: linksAt(fabric, hops), withWires: true },
        caption: `${plural(hops.length, "hop")}, ${outcome}. ${note}`,
      };
    }
    if (job.data) {
      const { items, unknown_hosts: unknown } = job.data;
      const links = linksAt(
        fabric,
        items.filter(({ role }) => role === "access").map(({ a }) => a),
      );
      const missing = unknown.length ? `; ${plural(unknown.length, "name")} not on the fabric` : "";
      return {
        highlight: { links, withWires: false },
        caption: `${plural(job.data.hosts, "host")}${missing}.`,
      };
    }
    const focus = fabric.devices.find(({ guid }) => guid === node);
    if (focus)
      return {
        focus,
        highlight: { links: focus.links, withWires: true },
        caption: `${focus.name} and its links.`,
      };
    return { caption: node ? "That node is not on the fabric." : problem };
  }, [fabric, node, trace.data, job.data, problem]);
}
