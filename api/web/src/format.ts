// Numbers and times as a person reads them. Unknown is a dash, never a zero.
export const UNKNOWN = "–";

type Maybe = number | null | undefined;

const whole = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });
const significant = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 3 });
const short = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 3, notation: "compact" });

const collator = new Intl.Collator("en", { numeric: true });

export const byName = (a: string, b: string) => collator.compare(a, b);

export const count = (value: Maybe | bigint) => (value == null ? UNKNOWN : whole.format(value));
export const compact = (value: Maybe) => (value == null ? UNKNOWN : short.format(value));
export const percent = (value: Maybe) => (value == null ? UNKNOWN : `${whole.format(value)}%`);
export const ratio = (value: Maybe) => (value == null ? UNKNOWN : `${significant.format(value)}:1`);
export const plural = (value: number, one: string, many = `${one}s`) =>
  `${count(value)} ${value === 1 ? one : many}`;

export function gbps(value: Maybe): string {
  if (value == null) return UNKNOWN;
  if (value >= 1000) return `${significant.format(value / 1000)} Tb/s`;
  if (value >= 1 || !value) return `${significant.format(value)} Gb/s`;
  return `${significant.format(value * 1000)} Mb/s`;
}

export function duration(seconds: number): string {
  if (seconds < 90) return `${Math.max(0, Math.round(seconds))} s`;
  if (seconds < 5400) return `${Math.round(seconds / 60)} min`;
  if (seconds < 172800) return `${Math.round(seconds / 3600)} h`;
  return `${Math.round(seconds / 86400)} days`;
}

/** In the browser's zone, as a datetime-local field holds it. */
export function localTime(time: string | number): string {
  const date = new Date(time);
  return new Date(date.getTime() - date.getTimezoneOffset() * 60000).toISOString().slice(0, 19);
}

/** Without the date, if that is today. */
export function clock(time: string | number): string {
  return localTime(time).replace(localTime(Date.now()).slice(0, 11), "").replace("T", " ");
}

export function zoneName(): string {
  const parts = new Intl.DateTimeFormat("en-US", { timeZoneName: "short" }).formatToParts();
  return parts.find((part) => part.type === "timeZoneName")?.value ?? "";
}

/** Drops what a managed switch adds to its name, but for a director's slot. */
export function plainNames(text: string): string {
  return text.replace(/\bMF0;([^\s:]+):[\w-]+(?:\/U1\b|(?=\/[LS]\d))/g, "$1");
}

/** The daemon writes for terminals, and in UTC. */
export function prose(message: string): string {
  return plainNames(message)
    .replaceAll(" <-> ", " ↔ ")
    .replace(/\d{4}-\d\d-\d\dT[\d:.]+Z/g, (time) => (Date.parse(time) ? clock(time) : time));
}

export const capitalised = (text: string) => text.charAt(0).toUpperCase() + text.slice(1);
