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

/** A fault that the subnet manager still has time to mend, or something that was not seen. */
const isUndecided = ({ rule, message }: Finding) =>
  rule.endsWith("-unknown") || message.startsWith("new, and may yet pass");

export function Outcome({ findings, sound, gap, detail, children }: Props) {
  const faults = findings.filter(({ severity }) => severity !== "info").sort(worstFirst);
  const doubt = findings.some(isUndecided)
    ? "No problem is confirmed as yet"
    : gap && "No problem in what could be checked";
  return (
    <>
      <Verdict
        status={faults[0]?.severity ?? (doubt ? "unknown" : "ok")}
        title={faults.length ? plural(faults.length, "problem") : doubt || sound}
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
