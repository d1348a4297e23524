import { useState } from "preact/hooks";
import { address, asRefusal, download } from "../api/client";
import { useResource } from "../api/resource";
import type { Plan } from "../api/types";
import { count, plural, prose } from "../format";
import { Loaded } from "../parts/loaded";
import { Figure, Panel } from "../parts/panel";
import { Verdict } from "../parts/status";
import { type Column, Table } from "../parts/table";
import { useScope } from "../shell/scope";

const COLUMNS: Column<Plan["work_list"][number]>[] = [
  ["Action", ({ action }) => action, "tight"],
  ["Instruction", ({ instruction }) => prose(instruction)],
  ["Cable", ({ cable }) => cable],
  ["In the plan", ({ source }) => source],
];

function Downloads() {
  const { fabric } = useScope().summary;
  const [problem, setProblem] = useState<string>();
  const save = (format: string, extension: string) => () =>
    void download(address("plan", { format, fabric }), `work-list-${fabric}.${extension}`).then(
      () => setProblem(undefined),
      (thrown: unknown) => setProblem(asRefusal(thrown).message),
    );
  return (
    <>
      <span class="error" role="alert">
        {problem}
      </span>
      <button onClick={save("csv", "csv")}>Download CSV</button>
      <button onClick={save("text", "txt")}>Download text</button>
    </>
  );
}

function Report({ plan }: { plan: Plan }) {
  const tasks = plan.work_list.length;
  return (
    <>
      <Verdict
        status={tasks ? "warning" : plan.unknown ? "unknown" : "ok"}
        title={`${count(plan.matched)} of ${plural(plan.planned, "cable")} as planned`}
        detail={tasks ? `The work list has ${plural(tasks, "task")}.` : null}
      />
      <div class="figures">
        <Figure label="As planned" value={count(plan.matched)} />
        <Figure label="Not as planned" value={count(plan.mismatched)} />
        <Figure label="Could not be seen" value={count(plan.unknown)} />
        <Figure label="Not in the plan" value={count(plan.unplanned)} />
      </div>
      <Panel title="Work list" aside={<Downloads />}>
        <Table rows={plan.work_list} columns={COLUMNS} empty="There is nothing to do." />
      </Panel>
    </>
  );
}

export function PlanReport() {
  return <Loaded resource={useResource<Plan>("plan")}>{(plan) => <Report plan={plan} />}</Loaded>;
}
