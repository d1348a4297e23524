import { Notice } from "../parts/loaded";
import { href } from "../route";
import { useScope } from "../shell/scope";
import { BaselineReport } from "./baseline";
import { ChangesReport } from "./changes";
import { FatTreeReport } from "./fat-tree";
import { PlanReport } from "./plan";
import { RoutingReport } from "./routing";
import { SubnetReport } from "./subnet";

const REPORTS = [
  { path: "fattree", title: "Fat tree", Report: FatTreeReport, hasPast: true },
  { path: "baseline", title: "Baseline", Report: BaselineReport, hasPast: true },
  { path: "changes", title: "Changes", Report: ChangesReport, hasPast: true },
  { path: "plan", title: "Cabling plan", Report: PlanReport },
  { path: "routing", title: "Routing", Report: RoutingReport },
  { path: "subnet", title: "Subnet", Report: SubnetReport },
];

export function Reports({ name = "fattree" }: { name?: string }) {
  const { at } = useScope();
  const report = REPORTS.find(({ path }) => path === name);
  return (
    <>
      <nav class="switcher" aria-label="Reports">
        {REPORTS.map(({ path, title }) => (
          <a href={href(`reports/${path}`)} aria-current={path === name}>
            {title}
          </a>
        ))}
      </nav>
      {!report ? (
        <Notice>There is no such report.</Notice>
      ) : at && !report.hasPast ? (
        <Notice>
          This report is not kept through time.{" "}
          <a href={href(`reports/${name}`, { at: null })}>See it live</a>, or see the{" "}
          <a href={href("alerts")}>alerts of this time</a>.
        </Notice>
      ) : (
        <report.Report />
      )}
    </>
  );
}
