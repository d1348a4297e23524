// Both ends' counters and the cable's events, on one axis of time.
import { placeOf } from "../api/alerts";
import { useResource } from "../api/resource";
import type { Alert, End, FabricEvent, History, Page, Port } from "../api/types";
import { compact, gbps } from "../format";
import { sum } from "../lists";
import { Chart, type Line } from "../parts/chart";
import { EventTable } from "../parts/events";
import { endText } from "../parts/links";
import { Loaded, Notice } from "../parts/loaded";
import { Panel, Switcher } from "../parts/panel";
import { counterNames, isErrorCounter } from "../parts/ports";
import { SPANS, spanSeconds } from "../parts/span";
import { go, hrefWith, parameter } from "../route";
import { useScope } from "../shell/scope";

const USUAL_SPAN = "1h";
const GIGABITS_IN_A_BYTE = 8e-9;
const SAMPLE_PORTS = 10;

/** A point a sweep for a short span, and then the steps that the daemon has summed already. */
const stepSeconds = (span: number) => (span <= 3600 ? undefined : span <= 86400 ? 300 : 3600);

function useLines([a, b]: End[], counter: string | undefined, factor = 1) {
  const { at } = useScope();
  const query = {
    counter,
    to: at,
    last: spanSeconds(USUAL_SPAN),
    step: stepSeconds(spanSeconds(USUAL_SPAN)),
  };
  const first = useResource<History>(a && counter ? `ports/${placeOf(a)}/history` : null, query);
  const second = useResource<History>(b && counter ? `ports/${placeOf(b)}/history` : null, query);
  const line = (end: End | undefined, history: History | undefined): Line[] =>
    end && history
      ? [
          {
            label: endText(end),
            seconds: history.points.map(([time]) => Date.parse(time) / 1000),
            values: history.mean_per_second.map((rate) => (rate === null ? null : rate * factor)),
          },
        ]
      : [];
  const isComplete = first.data && (!b || second.data || second.error);
  return {
    data: isComplete ? [...line(a, first.data), ...line(b, second.data)] : undefined,
    error: first.error,
  };
}

/** The counters of errors that this kind of fabric has, the one most worth seeing first. */
function useErrorCounters(read: Port[], alerts: Alert[]): string[] {
  const known = counterNames(read);
  // Failing those, as in the past, other ports of the fabric tell the names.
  const others = useResource<Page<Port>>(known.length ? null : "ports", { limit: SAMPLE_PORTS });
  const names = (others.data ? counterNames(others.data.items) : known).filter(isErrorCounter);
  const blamed = alerts.flatMap((alert) => [alert, ...(alert.evidence ?? [])]);
  const weight = (name: string) =>
    blamed.some(({ message }) => message.includes(name))
      ? Number.MAX_VALUE
      : sum(read.map((port) => Number(port.counters?.[name]?.total ?? 0)));
  return names.sort((a, b) => weight(b) - weight(a));
}

interface Props {
  ends: End[];
  /** The ends whose counters are at hand. */
  read: Port[];
  blamed: Alert[];
}

export function CableHistory({ ends, read, blamed }: Props) {
  const { at, nowMs } = useScope();
  const counters = useErrorCounters(read, blamed);
  const counter = parameter("counter") ?? counters[0];
  const errors = useLines(ends, counter);
  const traffic = useLines(ends, "transmit_data_bytes", GIGABITS_IN_A_BYTE);
  const waits = useLines(ends, "transmit_wait");
  const all = useResource<Page<FabricEvent>>("events", {
    guid: ends[0]?.guid,
    port: ends[0]?.port,
    to: at,
  });

  const earliest = nowMs / 1000 - spanSeconds(USUAL_SPAN);
  const events = all.data?.items.filter((event) => Date.parse(event.at) / 1000 >= earliest);
  const firstPoint = Math.min(...(traffic.data ?? []).map(({ seconds }) => seconds[0] ?? Infinity));
  const firstEvent = events?.length ? Date.parse(events.at(-1)?.at ?? "") / 1000 : Infinity;
  // A history that is shorter than the span is given the whole width.
  const from = Math.max(earliest, Math.min(firstPoint, firstEvent, nowMs / 1000 - 30));
  const axis = { from, to: nowMs / 1000, events: events ?? [] };
  return (
    <Panel title="History" aside={<Switcher name="span" choices={SPANS} usual={USUAL_SPAN} />}>
      <h3>
        Errors a second{" "}
        <select
          aria-label="Counter"
          value={counter}
          onChange={(event) => go(hrefWith({ counter: event.currentTarget.value }))}
        >
          {[...counters].sort().map((name) => (
            <option>{name}</option>
          ))}
        </select>
      </h3>
      {counter ? (
        <Loaded resource={errors}>
          {(lines) => <Chart lines={lines} text={compact} {...axis} namesEvents />}
        </Loaded>
      ) : (
        <Notice>No error counter has been read as yet.</Notice>
      )}
      <h3>Traffic sent</h3>
      <Loaded resource={traffic}>{(lines) => <Chart lines={lines} text={gbps} {...axis} />}</Loaded>
      <h3>Waiting to send, in ticks a second</h3>
      <Loaded resource={waits}>
        {(lines) => <Chart lines={lines} text={compact} {...axis} />}
      </Loaded>
      <Loaded resource={{ data: events, error: all.error }}>
        {(data) => <EventTable events={data} first={10} />}
      </Loaded>
    </Panel>
  );
}
