// The alerts of the time in view. The daemon keeps only each fault's latest alert, and not for
// long, so earlier ones are pieced together from the events.
import { useMemo } from "preact/hooks";
import { append } from "../lists";
import { useScope } from "../shell/scope";
import { type Resource, useResource } from "./resource";
import type { Alert, FabricEvent, Finding, Page, Severity, Subject } from "./types";

export const MOST_ITEMS = 10000;
export const GRAVITY: Record<Severity, number> = { info: 0, warning: 1, critical: 2 };

export const placeOf = (subject?: Pick<Subject, "guid" | "port">) =>
  `${subject?.guid ?? ""}/${subject?.port ?? ""}`;
const placesOf = (finding: Finding) => finding.subjects.map(placeOf).sort().join();

export const worstFirst = (a: Finding, b: Finding) => GRAVITY[b.severity] - GRAVITY[a.severity];

function alertOf({ message, severity, subjects, at }: FabricEvent): Alert {
  const [, rule = "", rest = message] = /^([\w-]+)[^:]*: (.*)$/s.exec(message) ?? [];
  return { id: null, rule, severity, subjects, message: rest, started_at: at, resolved_at: null };
}

/** A fault's subjects may change while it lasts, so the nearest match is the one that ends. */
function end(open: Alert[], ended: Alert): void {
  const places = placesOf(ended);
  let index = open.findIndex((alert) => placesOf(alert) === places);
  if (index < 0)
    index = open.findIndex((alert) => placeOf(alert.subjects[0]) === placeOf(ended.subjects[0]));
  if (index >= 0 || open.length === 1) open.splice(Math.max(index, 0), 1);
}

function replay(events: FabricEvent[]): Alert[] {
  const openByRule = new Map<string, Alert[]>();
  for (const event of events.sort((a, b) => a.id - b.id)) {
    const alert = alertOf(event);
    if (event.type === "alert-firing") append(openByRule, alert.rule, alert);
    else end(openByRule.get(alert.rule) ?? [], alert);
  }
  return [...openByRule.values()].flat();
}

function firingAt(at: string, kept: Alert[], events: FabricEvent[]): Alert[] {
  const episode = (alert: Alert) =>
    [
      alert.rule,
      alert.started_at,
      placeOf(alert.subjects[0]),
      alert.subjects[0]?.guid ?? alert.subjects[0]?.name,
    ].join();
  const firing = new Map(replay(events).map((alert) => [episode(alert), alert]));
  for (const alert of kept) {
    const { id, rule, severity, subjects, started_at, resolved_at } = alert;
    if (started_at > at || (resolved_at && resolved_at <= at)) continue;
    // Its latest wording, evidence and silences may be of a later time.
    const { message } = firing.get(episode(alert)) ?? alert;
    firing.set(episode(alert), {
      id,
      rule,
      severity,
      subjects,
      message,
      started_at,
      resolved_at: null,
    });
  }
  return [...firing.values()];
}

/** Worst first. */
export function useAlerts(): Resource<Alert[]> {
  const { at } = useScope();
  const events = at ? "events" : null;
  const limit = MOST_ITEMS;
  const kept = useResource<Page<Alert>>("alerts", { state: at && "all", limit });
  const fired = useResource<Page<FabricEvent>>(events, { type: "alert-firing", to: at, limit });
  const ended = useResource<Page<FabricEvent>>(events, { type: "alert-resolved", to: at, limit });
  const data = useMemo(() => {
    if (!at) return kept.data && [...kept.data.items].sort(worstFirst);
    if (!kept.data || !fired.data || !ended.data) return undefined;
    return firingAt(at, kept.data.items, [...fired.data.items, ...ended.data.items]).sort(
      worstFirst,
    );
  }, [at, kept.data, fired.data, ended.data]);
  return { data, error: kept.error ?? fired.error ?? ended.error };
}
