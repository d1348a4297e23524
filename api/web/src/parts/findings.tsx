// Findings and alerts, as lists.
import type { ComponentChildren } from "preact";
import { worstFirst } from "../api/alerts";
import type { Faults } from "../api/faults";
import type { Alert, Finding } from "../api/types";
import { clock, count, duration, plural, prose } from "../format";
import { groupBy } from "../lists";
import { href } from "../route";
import { useScope } from "../shell/scope";
import { Subjects } from "./links";
import { Notice } from "./loaded";
import { Panel } from "./panel";
import { SilenceButtons } from "./silence";
import { Mark } from "./status";
import { useFirst } from "./table";

function Row(props: {
  finding: Finding;
  address?: string;
  tags?: string[];
  children?: ComponentChildren;
}) {
  const { finding, address, tags = [] } = props;
  const message = prose(finding.message);
  return (
    <li>
      <Mark status={finding.severity} />
      <div>
        {address ? (
          <a class="message" href={address}>
            {message}
          </a>
        ) : (
          <span class="message">{message}</span>
        )}
        <div class="details">
          <code>{finding.rule}</code>
          {tags.map((tag) => (
            <span>{tag}</span>
          ))}
          {!address && <Subjects subjects={finding.subjects} />}
        </div>
      </div>
      {props.children}
    </li>
  );
}

export function Findings({
  findings,
  empty,
  first,
}: {
  findings: Finding[];
  empty?: string;
  first?: number;
}) {
  const [shown, more] = useFirst([...findings].sort(worstFirst), first);
  if (!shown.length) return empty ? <Notice>{empty}</Notice> : null;
  return (
    <>
      <ul class="findings">
        {shown.map((finding) => (
          <Row finding={finding} />
        ))}
      </ul>
      {more}
    </>
  );
}

export function alertTags(alert: Alert, nowMs: number): string[] {
  const hosts = alert.affected_hosts?.length;
  const evidence = alert.evidence?.length;
  return [
    alert.resolved_at
      ? `${clock(alert.started_at)} to ${clock(alert.resolved_at)}`
      : `for ${duration((nowMs - Date.parse(alert.started_at)) / 1000)}`,
    hosts && plural(hosts, "host"),
    evidence && `explains ${plural(evidence, "finding")}`,
    alert.reason,
    alert.quiet && "recovering",
    alert.silenced_by && "silenced",
    alert.acknowledged_by && "acknowledged",
  ].filter((tag) => typeof tag === "string");
}

export function Alerts({
  alerts,
  withButtons,
  first,
}: {
  alerts: Alert[];
  withButtons?: boolean;
  first?: number;
}) {
  const { nowMs } = useScope();
  const [shown, more] = useFirst(alerts, first);
  return (
    <>
      <ul class="findings">
        {shown.map((alert) => (
          <Row
            key={alert.id}
            finding={alert}
            tags={alertTags(alert, nowMs)}
            address={alert.id ? href(`alerts/${alert.id}`) : undefined}
          >
            {withButtons && <SilenceButtons alert={alert} />}
          </Row>
        ))}
      </ul>
      {more}
    </>
  );
}

export function FaultList({
  faults,
  withButtons,
  first,
}: {
  faults: Faults;
  withButtons?: boolean;
  first?: number;
}) {
  const { at } = useScope();
  if (!faults.all.length) return <Notice>No alert {at ? "was" : "is"} firing.</Notice>;
  return (
    <>
      <Alerts alerts={faults.alerts} withButtons={withButtons} first={first} />
      {faults.others.length > 0 && <h3>Found, but no alert as yet</h3>}
      <Findings findings={faults.others} first={first} />
    </>
  );
}

/** Nothing, if there is no fault. */
export function FaultPanel({ faults }: { faults: Faults }) {
  if (!faults.all.length) return null;
  return (
    <Panel title="Alerts">
      <FaultList faults={faults} withButtons first={10} />
    </Panel>
  );
}

/** How many there are of each rule, each a link to those alone. */
export function RuleCounts({ faults }: { faults: Faults }) {
  return (
    <p class="details padded">
      {[...groupBy(faults.all, ({ rule }) => rule)].map(([rule, { length }]) => (
        <a href={href("alerts", { rule })}>
          {count(length)} {rule}
        </a>
      ))}
    </p>
  );
}
