// One alert: what to do, where, and the evidence.
import { useResource } from "../api/resource";
import type { Alert, End, Page, Silence } from "../api/types";
import { capitalised, clock, prose } from "../format";
import { alertTags, Findings } from "../parts/findings";
import { MapLink, Subjects } from "../parts/links";
import { Loaded } from "../parts/loaded";
import { Panel } from "../parts/panel";
import { SilenceButtons } from "../parts/silence";
import { Silences } from "../parts/silences";
import { Verdict } from "../parts/status";
import { href } from "../route";
import { useScope } from "../shell/scope";
import { CableHistory } from "./cable-history";

function Details({ alert }: { alert: Alert }) {
  const { nowMs, at } = useScope();
  const silences = useResource<Page<Silence>>("silences").data?.items ?? [];
  const own = silences.filter(({ id }) => id === alert.silenced_by || id === alert.acknowledged_by);
  const isLater = at !== undefined && at < alert.started_at;
  const state = alert.resolved_at ? "Resolved" : `${capitalised(alert.severity)}, firing`;
  const evidence = alert.evidence ?? [];
  const ends = alert.subjects.filter((subject): subject is End => !!subject.guid && !!subject.port);
  const guid = alert.subjects[0]?.guid;
  return (
    <>
      <Verdict
        status={alert.resolved_at ? "info" : alert.severity}
        title={prose(alert.message)}
        detail={
          isLater
            ? "This began after the time in view."
            : `${state} ${alertTags(alert, nowMs).join(" · ")}`
        }
      />
      <Panel title="What to do" aside={<SilenceButtons alert={alert} />}>
        <dl>
          {alert.next_step && (
            <>
              <dt>Next step</dt>
              <dd>{capitalised(alert.next_step)}</dd>
            </>
          )}
          <dt>Where</dt>
          <dd>
            {alert.subjects.length ? <Subjects subjects={alert.subjects} /> : "The whole fabric"}
            {guid && <MapLink guid={guid} />}
          </dd>
          <dt>Hosts affected</dt>
          <dd>{alert.affected_hosts?.join(", ") || "None directly"}</dd>
          <dt>Began</dt>
          <dd>
            <a href={href("", { at: alert.started_at })} title="See the fabric at that time">
              {clock(alert.started_at)}
            </a>
          </dd>
          <dt>Rule</dt>
          <dd>
            <code>{alert.rule}</code>
          </dd>
        </dl>
      </Panel>
      {evidence.length > 0 && (
        <Panel title="Evidence" aside="other findings that this cause explains">
          <Findings findings={evidence} />
        </Panel>
      )}
      {own.length > 0 && (
        <Panel title="Silences and acknowledgements">
          <Silences silences={own} />
        </Panel>
      )}
      {(ends.length === 1 || ends.length === 2) && (
        <CableHistory ends={ends} read={[]} blamed={[alert]} />
      )}
    </>
  );
}

export function AlertView({ id }: { id: string }) {
  const alert = useResource<Alert>(`alerts/${encodeURIComponent(id)}`);
  return <Loaded resource={alert}>{(data) => <Details alert={data} />}</Loaded>;
}
