import { Mark } from "../parts/status";
import { levelTone, type Mode, SCALES } from "./colouring";

const Swatch = ({ tone, text }: { tone: string; text: string }) => (
  <span>
    <i class={tone} style={{ "--tone": `var(--${tone})` }} />
    {text}
  </span>
);

export function Legend({ mode }: { mode: Mode }) {
  return (
    <div class="legend">
      {mode === "health" ? (
        <>
          <Swatch tone="sound" text="sound" />
          <span>
            <Mark status="warning" /> warning
          </span>
          <span>
            <Mark status="critical" /> critical
          </span>
          <span>╌ down</span>
        </>
      ) : (
        [...SCALES[mode].steps.slice(0, 1), ...SCALES[mode].steps].map((bound, level) => (
          <Swatch
            tone={levelTone(level)}
            text={`${level ? "≥" : "<"} ${SCALES[mode].text(bound)}`}
          />
        ))
      )}
      <Swatch tone="unread" text="not read" />
      <span class="hint">Squares are hosts; bands are bundles of links.</span>
    </div>
  );
}
