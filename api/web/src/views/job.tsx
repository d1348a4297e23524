// Was it the fabric? The links that a job's hosts used, ranked by how much they could have slowed it.
import { useResource } from "../api/resource";
import type { Job, JobLink } from "../api/types";
import { clock, compact, count, plural } from "../format";
import { onSubmit } from "../parts/form";
import { CableLink } from "../parts/links";
import { Loaded, Notice } from "../parts/loaded";
import { Meter, Panel, Switcher } from "../parts/panel";
import { SPANS, spanSeconds } from "../parts/span";
import { Mark, Verdict } from "../parts/status";
import { type Column, Table } from "../parts/table";
import { go, href, hrefWith, parameter } from "../route";
import { useScope } from "../shell/scope";

const USUAL_SPAN = "1h";

const COLUMNS: Column<JobLink>[] = [
  [
    "Link",
    (link) => (
      <>
        {link.suspect && <Mark status="warning" />} <CableLink {...link} />
      </>
    ),
  ],
  ["Role", (link) => link.role],
  ["Why", (link) => link.reason],
  ["Use", (link) => <Meter value={link.use_percent} />],
  ["Congestion", (link) => <Meter value={link.congestion_percent} />],
  ["Errors", (link) => compact(link.errors), "number"],
  ["Flaps", (link) => count(link.flaps), "number"],
];

function Answer({ job, hosts }: { job: Job; hosts: string }) {
  const { suspect_links: suspects, links_incomplete: unread, unknown_hosts: unknown } = job;
  const detail = [
    `${plural(job.hosts, "host")}, ${plural(job.access_links, "host link")} and ${plural(job.uplinks, "uplink")}, from ${clock(job.from)} to ${clock(job.to)}.`,
    unread && `${plural(unread, "link")} could not be read in full.`,
    unknown.length &&
      `Not on the fabric: ${unknown.slice(0, 10).join(", ")}${unknown.length > 10 ? "…" : "."}`,
  ];
  return (
    <>
      <Verdict
        status={suspects ? "warning" : unread || unknown.length ? "unknown" : "ok"}
        title={
          suspects
            ? `${plural(suspects, "link")} may have slowed this job`
            : "No link that was read is suspect"
        }
        detail={detail.filter(Boolean).join(" ")}
      />
      <Panel
        title="Links, most suspect first"
        aside={<a href={href("map", { hosts })}>Show the hosts on the map</a>}
      >
        <Table rows={job.items} columns={COLUMNS} first={20} empty="These hosts have no links." />
      </Panel>
    </>
  );
}

export function JobView() {
  const { at } = useScope();
  const hosts = parameter("hosts");
  const job = useResource<Job>(hosts ? "job" : null, {
    hosts,
    to: at,
    last: spanSeconds(USUAL_SPAN),
    limit: 200,
  });
  return (
    <>
      <Panel
        title="Was it the fabric?"
        aside={<Switcher name="span" choices={SPANS} usual={USUAL_SPAN} />}
      >
        <form class="line padded" onSubmit={onSubmit((fields) => go(hrefWith(fields)))}>
          <input
            name="hosts"
            required
            aria-label="The job's hosts"
            placeholder="The job’s hosts, as Slurm lists them: gpu[001-064]"
            defaultValue={hosts}
          />
          <button class="primary">Look</button>
        </form>
        {!hosts && (
          <Notice>
            Choose how long the job ran. If it has ended, set the time above to its end.
          </Notice>
        )}
      </Panel>
      {hosts && <Loaded resource={job}>{(data) => <Answer job={data} hosts={hosts} />}</Loaded>}
    </>
  );
}
