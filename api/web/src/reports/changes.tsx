import { useResource } from "../api/resource";
import type { Diff } from "../api/types";
import { clock } from "../format";
import { Findings } from "../parts/findings";
import { Loaded } from "../parts/loaded";
import { Panel, Switcher } from "../parts/panel";
import { SPANS, spanSeconds } from "../parts/span";
import { useScope } from "../shell/scope";

const USUAL_SPAN = "24h";

export function ChangesReport() {
  const diff = useResource<Diff>("diff", { to: useScope().at, last: spanSeconds(USUAL_SPAN) });
  const range = diff.data && (
    <span>
      {clock(diff.data.from)} to {clock(diff.data.to)}
    </span>
  );
  return (
    <Panel
      title="What is different"
      aside={
        <>
          {range}
          <Switcher name="span" choices={SPANS} usual={USUAL_SPAN} />
        </>
      }
    >
      <Loaded resource={diff}>
        {({ findings }) => (
          <Findings findings={findings} empty="The fabric was the same at both times." />
        )}
      </Loaded>
    </Panel>
  );
}
