// What a person must know before believing any view.
import { clock, localTime, zoneName } from "../format";
import { Mark } from "../parts/status";
import { href, hrefWith, parameter } from "../route";
import { useScope } from "./scope";

export function Banners() {
  const { summary, at, isConnected } = useScope();
  const swept = summary.swept_at && clock(summary.swept_at);
  return (
    <div class="banners" role="status">
      {!isConnected && (
        <p class="critical">
          <Mark status="critical" /> <b>Disconnected.</b> The daemon does not answer
          {swept && `; what you see is from ${swept}`}. Trying again.
        </p>
      )}
      {isConnected && summary.status === "unknown" && (
        <p class="warning">
          <Mark status="unknown" /> <b>{swept ? "Stale." : "No data yet."}</b>{" "}
          {swept ? `The fabric has not been seen since ${swept}.` : "No sweep has finished."}{" "}
          <a href={href("", { at: null })}>The overview says why</a>
        </p>
      )}
      {at && (
        <p class="past">
          <b>The past:</b> {localTime(at).replace("T", " ")} {zoneName()}.{" "}
          <a href={hrefWith({ at: null })}>Back to live</a>
        </p>
      )}
      {!at && parameter("at") && (
        <p class="warning">“{parameter("at")}” is not a time, so this is the present.</p>
      )}
      {summary.simulated && (
        <p class="simulated">
          <b>Simulated data.</b> This is not a real fabric.
        </p>
      )}
    </div>
  );
}
