// What happened, up to the time in view.
import { useResource } from "../api/resource";
import type { FabricEvent, Page } from "../api/types";
import { clock, plural, prose } from "../format";
import { groupBy } from "../lists";
import { EventTable } from "../parts/events";
import { Loaded, Notice } from "../parts/loaded";
import { Panel, Switcher } from "../parts/panel";
import { SPANS, spanSeconds } from "../parts/span";
import { worstStatus } from "../parts/status";
import { go, hrefWith, parameter } from "../route";
import { useScope } from "../shell/scope";

const USUAL_SPAN = "24h";
const BARS = 90;
const MOST_EVENTS = 2000;

/** Each bar leads to the end of its stretch of time. */
function Timeline({
  events,
  fromMs,
  toMs,
}: {
  events: FabricEvent[];
  fromMs: number;
  toMs: number;
}) {
  const barMs = (toMs - fromMs) / BARS;
  const bars = groupBy(events, ({ at }) =>
    Math.min(Math.floor((Date.parse(at) - fromMs) / barMs), BARS - 1),
  );
  const tallest = Math.max(...[...bars.values()].map((bar) => bar.length));
  return (
    <div class="timeline">
      <div>
        {[...bars].reverse().map(([index, bar]) => {
          const at = bar[0]?.at ?? "";
          const severity = worstStatus(bar.map((event) => event.severity)) ?? "info";
          const label = `${plural(bar.length, "event")} up to ${clock(at)}; the worst is ${severity}`;
          const style = {
            left: `${(index / BARS) * 100}%`,
            height: `${15 + (85 * bar.length) / tallest}%`,
          };
          return (
            <a
              class={severity}
              href={hrefWith({ at })}
              title={label}
              aria-label={label}
              style={style}
            />
          );
        })}
      </div>
      <p>
        <span>{clock(fromMs)}</span>
        <span>{clock((fromMs + toMs) / 2)}</span>
        <span>{clock(toMs)}</span>
      </p>
    </div>
  );
}

export function EventsView() {
  const { at, nowMs } = useScope();
  const fromMs = nowMs - spanSeconds(USUAL_SPAN) * 1000;
  const text = parameter("q") ?? "";
  const events = useResource<Page<FabricEvent>>("events", { to: at, limit: MOST_EVENTS });
  const isInSpan = (event: FabricEvent) => Date.parse(event.at) >= fromMs;
  const matches = ({ type, severity, message }: FabricEvent) =>
    `${type} ${severity} ${prose(message)}`.toLowerCase().includes(text.toLowerCase());
  const filter = (
    <input
      type="search"
      aria-label="Filter the events"
      placeholder="Filter, then Enter"
      defaultValue={text}
      onChange={(event) => go(hrefWith({ q: event.currentTarget.value }))}
    />
  );
  return (
    <Panel
      title="Events"
      aside={
        <>
          {filter}
          <Switcher name="span" choices={SPANS} usual={USUAL_SPAN} />
        </>
      }
    >
      <Loaded resource={events}>
        {({ items, next }) => {
          const shown = items.filter((event) => isInSpan(event) && matches(event));
          const oldest = items.at(-1);
          return (
            <>
              <Timeline events={shown} fromMs={fromMs} toMs={nowMs} />
              <EventTable events={shown} />
              {next && oldest && isInSpan(oldest) && (
                <Notice>
                  Only the newest {plural(items.length, "event")} were looked at.{" "}
                  <a href={hrefWith({ at: oldest.at })}>Go back to {clock(oldest.at)}</a>
                </Notice>
              )}
            </>
          );
        }}
      </Loaded>
    </Panel>
  );
}
