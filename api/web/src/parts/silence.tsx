// Silencing and acknowledging an alert.
import type { Alert, Silence } from "../api/types";
import { duration, prose } from "../format";
import { ChangeButton } from "./change";

const DURATIONS_SECONDS = [2 * 3600, 8 * 3600, 86400, 3 * 86400, 7 * 86400, 30 * 86400];

const MEANINGS = {
  silence: "Nobody is notified of this fault, even if it ends and comes back.",
  acknowledgement: "Nobody is notified again, unless this fault ends and comes back.",
};

function SilenceButton({ alert, kind }: { alert: Alert; kind: Silence["kind"] }) {
  const body = ({ owner = "", reason, seconds }: Record<string, string>) => {
    localStorage.setItem("owner", owner);
    return { kind, alert: alert.id, owner, reason, duration_seconds: Number(seconds) };
  };
  return (
    <ChangeButton
      title={kind === "silence" ? "Silence" : "Acknowledge"}
      method="POST"
      resource="silences"
      body={body}
    >
      <p>{prose(alert.message)}</p>
      <small>{MEANINGS[kind]}</small>
      <label>
        Reason
        <input name="reason" required maxLength={250} />
      </label>
      <label>
        Your name
        <input
          name="owner"
          required
          maxLength={250}
          defaultValue={localStorage.getItem("owner") ?? ""}
        />
      </label>
      <label>
        For
        <select name="seconds">
          {DURATIONS_SECONDS.map((seconds) => (
            <option value={seconds}>{duration(seconds)}</option>
          ))}
        </select>
      </label>
    </ChangeButton>
  );
}

export function SilenceButtons({ alert }: { alert: Alert }) {
  if (alert.resolved_at) return null;
  return (
    <div class="buttons">
      {!alert.acknowledged_by && <SilenceButton alert={alert} kind="acknowledgement" />}
      {!alert.silenced_by && <SilenceButton alert={alert} kind="silence" />}
    </div>
  );
}
