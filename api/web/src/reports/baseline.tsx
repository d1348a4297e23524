import { useResource } from "../api/resource";
import type { Baseline, Diff } from "../api/types";
import { clock, count, gbps, plural } from "../format";
import { ChangeButton } from "../parts/change";
import { Loaded, Notice } from "../parts/loaded";
import { Figure } from "../parts/panel";
import { Verdict } from "../parts/status";
import { useScope } from "../shell/scope";
import { Outcome } from "./outcome";

function Drift({ baseline, takenAt }: { baseline: Baseline; takenAt: string }) {
  const { at } = useScope();
  const isBefore = at !== undefined && at < takenAt;
  const past = useResource<Diff>(at && !isBefore ? "diff" : null, { from: takenAt, to: at });
  const unseen = at ? 0 : (baseline.links_not_compared ?? 0);
  if (isBefore) return <Notice>The baseline was taken later, at {clock(takenAt)}.</Notice>;
  return (
    <Loaded resource={at ? past : { data: baseline }}>
      {({ findings }: Baseline | Diff) => (
        <Outcome
          findings={findings ?? []}
          sound="The fabric is as its baseline has it"
          gap={
            findings
              ? unseen > 0 && `${plural(unseen, "link")} could not be compared.`
              : "The fabric cannot be seen."
          }
        >
          <Figure label="Baseline taken" value={clock(takenAt)} />
          <Figure label="Its switches" value={count(baseline.switches)} />
          <Figure label="Its adapters" value={count(baseline.adapters)} />
          <Figure label="Its links" value={count(baseline.links)} />
          <Figure label="Its bisection bandwidth" value={gbps(baseline.bisection_gbps)} />
        </Outcome>
      )}
    </Loaded>
  );
}

export function BaselineReport() {
  const baseline = useResource<Baseline>("baseline");
  return (
    <>
      <Loaded resource={baseline}>
        {(data) =>
          data.taken_at ? (
            <Drift baseline={data} takenAt={data.taken_at} />
          ) : (
            <Verdict
              status="info"
              title="There is no baseline"
              detail="Take one when the fabric is as it should be. Every change from it is then reported."
            />
          )
        }
      </Loaded>
      <div>
        <ChangeButton title="Take a baseline" method="POST" resource="baseline">
          <p>
            The fabric as it is now, with any fault that it has, becomes the baseline in place of
            any other.
          </p>
        </ChangeButton>
      </div>
    </>
  );
}
