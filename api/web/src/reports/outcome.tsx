// How every report begins: its verdict and figures, then its findings.
import type { ComponentChildren } from "preact";
import { worstFirst } from "../api/alerts";
import type { Finding } from "../api/types";
import { plural } from "../format";
import { Findings } from "../parts/findings";
import { Panel } from "../parts/panel";
import { Verdict } from "../parts/status";

interface Props {
  findings: Finding[];
  /** The title if no finding is a fault. */
  sound: string;
  /** What could not be checked, if anything. */
  gap?: string | false;
  detail?: string;
  children?: ComponentChildren;
}

export function Outcome({ findings, sound, gap, detail, children }: Props) {
  const faults = findings.filter(({ severity }) => severity !== "info").sort(worstFirst);
  return (
    <>
      <Verdict
        status={faults[0]?.severity ?? (gap ? "unknown" : "ok")}
        title={
          faults.length
            ? plural(faults.length, "problem")
            : gap
              ? "No problem in what could be checked"
              : sound
        }
        detail={[gap, detail].filter(Boolean).join(" ")}
      />
      {children && <div class="figures">{children}</div>}
      {findings.length > 0 && (
        <Panel title="Findings">
          <Findings findings={findings} first={10} />
        </Panel>
      )}
    </>
  );
}
