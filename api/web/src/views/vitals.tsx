// The overview's row of figures.
import { useResource } from "../api/resource";
import type { Baseline, FatTree, Managers } from "../api/types";
import { clock, count, duration, gbps, plural, UNKNOWN } from "../format";
import type { Fabric } from "../map/model";
import { NodeLink } from "../parts/links";
import { Figure } from "../parts/panel";
import { href } from "../route";
import { useScope } from "../shell/scope";

/** Rounded down, so that 100% means all. */
const share = (part: number, all: number) =>
  all ? `${Math.floor((part / all) * 1000) / 10}%` : UNKNOWN;

function Census({ fabric }: { fabric?: Fabric }) {
  const present = (type: string) =>
    fabric?.devices.filter((device) => device.type === type && device.isPresent).length ?? 0;
  const links = (isUp: boolean | null) =>
    fabric?.links.filter((link) => link.isUp === isUp).length ?? 0;
  const rest = [
    links(false) && `${count(links(false))} down`,
    links(null) && `${count(links(null))} unknown`,
  ];
  return (
    <Figure
      label="Links"
      value={fabric ? [`${count(links(true))} up`, ...rest].filter(Boolean).join(", ") : UNKNOWN}
      note={
        fabric &&
        `${plural(present("switch"), "switch", "switches")}, ${plural(present("adapter"), "adapter")}`
      }
    />
  );
}

function Manager() {
  const { at } = useScope();
  const { data } = useResource<Managers>(at ? null : "sm");
  const label = "Subnet manager";
  if (!data?.managers_read)
    return (
      <Figure label={label} value={UNKNOWN} note={at ? "not kept for the past" : "not read"} />
    );
  const [master, ...rivals] = data.managers.filter(({ state }) => state === "master");
  const standbys = data.managers.filter(({ state }) => state === "standby").length;
  const worst = data.findings.find(
    ({ rule, severity }) => /^s[ma]-/.test(rule) && severity !== "info",
  );
  return (
    <Figure
      label={label}
      status={worst?.severity ?? (master && !rivals.length ? "ok" : "unknown")}
      value={
        rivals.length ? (
          `${rivals.length + 1} masters`
        ) : master ? (
          <NodeLink node={master} />
        ) : (
          "None"
        )
      }
      note={
        <a href={href("reports/subnet")}>
          {standbys ? plural(standbys, "standby") : "no standby"}, SA {data.sa_state}
        </a>
      }
    />
  );
}

function Bisection({ tree }: { tree?: FatTree }) {
  const { data: baseline } = useResource<Baseline>("baseline");
  const [now, then] = [tree?.bisection_gbps, baseline?.bisection_gbps];
  const against =
    now != null && then
      ? `${share(now, then)} of the baseline’s ${gbps(then)}`
      : "see the baseline";
  const note =
    tree?.ranks.length === 0
      ? "this is no fat tree"
      : baseline && (
          <a href={href("reports/baseline")}>
            {baseline.taken_at ? against : "no baseline to compare with"}
          </a>
        );
  return (
    <Figure
      label="Bisection bandwidth"
      value={gbps(now)}
      note={note}
      status={now != null && now < (then ?? 0) && "warning"}
    />
  );
}

function Coverage({ fabric }: { fabric?: Fabric }) {
  const { summary, at } = useScope();
  const up = fabric?.links.filter((link) => link.isUp !== false) ?? [];
  const [read, all] = at
    ? [up.filter((link) => link.use !== null).length, up.length]
    : [summary.ports_read, summary.ports_polled];
  return (
    <Figure
      label="Coverage"
      value={share(read, all)}
      status={read < all && "unknown"}
      note={`${count(read)} of ${plural(all, at ? "link" : "port")} read`}
    />
  );
}

function Age() {
  const {
    summary: { swept_at, age_seconds, sweep_seconds, status },
    isConnected,
    at,
  } = useScope();
  const age = isConnected && age_seconds !== null ? duration(age_seconds) : UNKNOWN;
  const length = sweep_seconds === null ? "" : ` in ${count(sweep_seconds * 1000)} ms`;
  return (
    <Figure
      label={at ? "Age of the live data" : "Data age"}
      value={age}
      status={(status === "unknown" || !isConnected) && "unknown"}
      note={swept_at && `swept at ${clock(swept_at)}${length}`}
    />
  );
}

export function Vitals({ fabric, tree }: { fabric?: Fabric; tree?: FatTree }) {
  return (
    <div class="figures">
      <Census fabric={fabric} />
      <Bisection tree={tree} />
      <Manager />
      <Coverage fabric={fabric} />
      <Age />
    </div>
  );
}
