// Each status has a shape and a word as well as a colour.
import type { ComponentChildren } from "preact";
import type { Status } from "../api/types";

const CIRCLE = "M8 .5a7.5 7.5 0 1 0 0 15a7.5 7.5 0 0 0 0-15";

/** In a box of 16 by 16: an outline to fill, and strokes to draw on it. The map uses them too. */
export const SHAPES: Record<Status, [outline: string, strokes: string]> = {
  ok: [CIRCLE, "m4.7 8.3 2.2 2.2 4.4-4.8"],
  info: [CIRCLE, "M8 7.5v4M8 4.6v.1"],
  warning: ["M8 .3 16 15H0z", "M8 5.8v3.8M8 12.4v.1"],
  critical: ["M5 .5h6L15.5 5v6L11 15.5H5L.5 11V5z", "m5.5 5.5 5 5m0-5-5 5"],
  unknown: ["M1 1h14v14H1z", "M6 6a2 2 0 1 1 2 2.2v.8M8 11.8v.1"],
};

const WORST_FIRST: Status[] = ["critical", "warning", "unknown", "info", "ok"];

/** Undefined if there is none. */
export const worstStatus = (statuses: (Status | undefined)[]) =>
  WORST_FIRST.find((status) => statuses.includes(status));

export function Mark({ status }: { status: Status }) {
  const [outline, strokes] = SHAPES[status];
  return (
    <svg class={`mark ${status}`} viewBox="0 0 16 16" role="img" aria-label={status}>
      <title>{status}</title>
      <path d={outline} />
      <path d={strokes} />
    </svg>
  );
}

interface VerdictProps {
  status: Status;
  title: string;
  detail?: string | null;
  children?: ComponentChildren;
}

export function Verdict({ status, title, detail, children }: VerdictProps) {
  return (
    <section class={`verdict ${status}`}>
      <Mark status={status} />
      <div>
        <h1>{title}</h1>
        {detail && <p>{detail}</p>}
      </div>
      {children && <div class="aside">{children}</div>}
    </section>
  );
}
