// Takes every view to another time, by way of the address.
import { useState } from "preact/hooks";
import { duration, localTime, zoneName } from "../format";
import { go, hrefWith } from "../route";
import { useScope } from "./scope";

const STEP_MS = 300000;
const JUMPS_SECONDS = [60, 900, 3600, 6 * 3600, 86400, 7 * 86400];

export function TimeControl() {
  const { at, nowMs, summary } = useScope();
  // While it is being typed in, the field must not follow the clock.
  const [draft, setDraft] = useState<string>();
  const latestMs = Date.parse(summary.swept_at ?? "");
  const goTo = (time: number) => {
    setDraft(undefined);
    go(hrefWith({ at: time < latestMs ? new Date(time).toISOString() : null }));
  };
  const shown = localTime(nowMs);
  return (
    <form
      class="time"
      aria-label="Time in view"
      onSubmit={(event) => {
        event.preventDefault();
        goTo(Date.parse(draft ?? shown));
      }}
    >
      <button
        type="button"
        aria-label="5 minutes earlier"
        title="5 minutes earlier"
        onClick={() => goTo(nowMs - STEP_MS)}
      >
        ‹
      </button>
      <input
        type="datetime-local"
        step="1"
        required
        aria-label={`Time, in ${zoneName()}`}
        title={`Times are in ${zoneName()}`}
        value={draft ?? shown}
        onFocus={() => setDraft(draft ?? shown)}
        onBlur={() => draft === shown && setDraft(undefined)}
        onInput={(event) => setDraft(event.currentTarget.value)}
      />
      {draft !== undefined && <button class="primary">Go</button>}
      <button
        type="button"
        aria-label="5 minutes later"
        title="5 minutes later"
        disabled={!at}
        onClick={() => goTo(nowMs + STEP_MS)}
      >
        ›
      </button>
      <select
        aria-label="Jump in time"
        value={at ? "past" : "0"}
        onChange={(event) => goTo(latestMs - Number(event.currentTarget.value) * 1000)}
      >
        <option value="0">Live</option>
        {at && <option value="past">Past</option>}
        {JUMPS_SECONDS.map((seconds) => (
          <option value={seconds}>{duration(seconds)} ago</option>
        ))}
      </select>
    </form>
  );
}
