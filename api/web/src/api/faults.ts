// What is wrong where, at the time in view: the alerts, and the findings that are none as yet.
import { useMemo } from "preact/hooks";
import { append } from "../lists";
import { useScope } from "../shell/scope";
import { MOST_ITEMS, placeOf, useAlerts, worstFirst } from "./alerts";
import { type Resource, useResource } from "./resource";
import type { Alert, Finding, Page, Subject } from "./types";

export class Faults {
  private readonly byPlace = new Map<string, Finding[]>();

  constructor(
    readonly alerts: Alert[],
    readonly others: Finding[],
  ) {
    const evidence = alerts.flatMap((alert) => alert.evidence ?? []);
    for (const finding of [...alerts, ...evidence, ...others].sort(worstFirst))
      for (const subject of finding.subjects) append(this.byPlace, placeOf(subject), finding);
  }

  get all(): Finding[] {
    return [...this.alerts, ...this.others];
  }

  /** The worst about that port or, with no port, about the node as a whole. */
  at(place: Pick<Subject, "guid" | "port">): Finding | undefined {
    return this.byPlace.get(placeOf(place))?.[0];
  }

  ofRule(rule: string): Faults {
    const isWanted = (finding: Finding) => finding.rule === rule;
    return new Faults(this.alerts.filter(isWanted), this.others.filter(isWanted));
  }

  about(isWanted: (subject: Subject) => boolean): Faults {
    const concerns = (finding: Finding) => finding.subjects.some(isWanted);
    return new Faults(
      this.alerts.filter((alert) => concerns(alert) || alert.evidence?.some(concerns)),
      this.others.filter(concerns),
    );
  }
}

function unexplained(findings: Finding[], alerts: Alert[]): Finding[] {
  const identity = (finding: Finding) => `${finding.rule} ${placeOf(finding.subjects[0])}`;
  const explained = new Set(
    alerts.flatMap((alert) => [alert, ...(alert.evidence ?? [])]).map(identity),
  );
  return findings.filter(
    (finding) => finding.severity !== "info" && !explained.has(identity(finding)),
  );
}

export function useFaults(): Resource<Faults> {
  const { at } = useScope();
  const alerts = useAlerts();
  const findings = useResource<Page<Finding>>(at ? null : "findings", { limit: MOST_ITEMS });
  const data = useMemo(() => {
    if (!alerts.data || (!at && !findings.data)) return undefined;
    return new Faults(alerts.data, unexplained(findings.data?.items ?? [], alerts.data));
  }, [at, alerts.data, findings.data]);
  return { data, error: alerts.error ?? findings.error };
}
