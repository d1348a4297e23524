import { MOST_ITEMS } from "../api/alerts";
import { useFaults } from "../api/faults";
import { useResource } from "../api/resource";
import type { Alert, Page, Silence } from "../api/types";
import { Alerts, FaultList, RuleCounts } from "../parts/findings";
import { Loaded, Notice } from "../parts/loaded";
import { Panel } from "../parts/panel";
import { Silences } from "../parts/silences";
import { href, parameter } from "../route";
import { useScope } from "../shell/scope";

const FIRST = 10;

function PresentOnly() {
  const silences = useResource<Page<Silence>>("silences");
  const resolved = useResource<Page<Alert>>("alerts", { state: "resolved", limit: MOST_ITEMS });
  return (
    <>
      <Panel title="Silences and acknowledgements">
        <Loaded resource={silences}>{({ items }) => <Silences silences={items} />}</Loaded>
      </Panel>
      <Panel title="Resolved lately">
        <Loaded resource={resolved}>
          {({ items }) =>
            items.length ? <Alerts alerts={items} first={FIRST} /> : <Notice>None.</Notice>
          }
        </Loaded>
      </Panel>
    </>
  );
}

export function AlertsView() {
  const { at } = useScope();
  const faults = useFaults();
  const rule = parameter("rule");
  return (
    <>
      <Panel
        title={at ? "Firing at this time" : "Firing"}
        aside={
          rule && (
            <>
              Only <code>{rule}</code>
              <a href={href("alerts")}>Show all</a>
            </>
          )
        }
      >
        <Loaded resource={faults}>
          {(data) => (
            <>
              {data.all.length > FIRST && <RuleCounts faults={data} />}
              <FaultList faults={rule ? data.ofRule(rule) : data} withButtons first={FIRST} />
            </>
          )}
        </Loaded>
      </Panel>
      {!at && <PresentOnly />}
    </>
  );
}
