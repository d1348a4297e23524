// What the map's colours mean. A tone is the name of a colour in the style sheet.
import type { Status } from "../api/types";
import { compact, percent } from "../format";
import { mean, most } from "../lists";
import type { Device, Link } from "./model";

export const MODES = { health: "Health", use: "Use", congestion: "Congestion", errors: "Errors" };
export type Mode = keyof typeof MODES;
export type Metric = Exclude<Mode, "health">;

interface Scale {
  /** Where each level after the first begins. */
  steps: number[];
  /** From here a link is drawn by itself. */
  notable: number;
  text: (value: number | null) => string;
  /** Of several links. */
  combine: (values: (number | null)[]) => number | null;
}

export const SCALES: Record<Metric, Scale> = {
  use: { steps: [20, 40, 60, 80], notable: 90, text: percent, combine: mean },
  congestion: { steps: [1, 5, 15, 30], notable: 15, text: percent, combine: most },
  errors: { steps: [1, 10, 100, 1000], notable: 1, text: compact, combine: most },
};

export const levelTone = (level: number) => `level-${level}`;

export function metricTone(metric: Metric, links: Link[]): string {
  const { steps, combine } = SCALES[metric];
  const value = combine(links.map((link) => link[metric]));
  return value === null ? "unread" : levelTone(steps.filter((step) => value >= step).length);
}

export function linkStatus(link: Link): Status {
  if (link.fault) return link.fault.severity;
  if (link.isUp === false) return "warning";
  return link.isUp === null || link.errors === null || link.isIncomplete ? "unknown" : "ok";
}

export function deviceStatus(device: Device): Status {
  if (device.fault) return device.fault.severity;
  if (!device.isPresent) return "warning";
  return device.links.length && device.links.every((link) => linkStatus(link) === "unknown")
    ? "unknown"
    : "ok";
}

export const isFault = (status: Status) => status === "warning" || status === "critical";

function statusTone(status: Status): string {
  return isFault(status) ? status : status === "unknown" ? "unread" : "sound";
}

export const linkTone = (mode: Mode, link: Link) =>
  mode === "health" ? statusTone(linkStatus(link)) : metricTone(mode, [link]);

/** The links that stand out, worst first. */
export function notableLinks(mode: Mode, links: Link[]): Link[] {
  if (mode !== "health")
    return links
      .filter((link) => (link[mode] ?? 0) >= SCALES[mode].notable)
      .sort((a, b) => (b[mode] ?? 0) - (a[mode] ?? 0));
  const weight = (link: Link) => Number(linkStatus(link) === "critical") * 2 + Number(!!link.fault);
  return links.filter((link) => isFault(linkStatus(link))).sort((a, b) => weight(b) - weight(a));
}
