// Lines through time, with events marked. All the charts of a page share one cursor.
import { useLayoutEffect, useRef } from "preact/hooks";
import uPlot from "uplot";
import type { FabricEvent } from "../api/types";
import { clock, localTime, UNKNOWN } from "../format";
import { readPalette, useTheme } from "../shell/theme";
import { useSize } from "./size";

/** A null value is unknown, and leaves a gap. */
export interface Line {
  label: string;
  seconds: number[];
  values: (number | null)[];
}

interface Props {
  lines: Line[];
  text: (value: number | null) => string;
  from: number;
  to: number;
  events: FabricEvent[];
  namesEvents?: boolean;
}

type Palette = ReturnType<typeof readPalette>;

const HEIGHT = 140;

function markEvents(plot: uPlot, { events, namesEvents }: Props, colour: Palette): void {
  const { ctx: pen, bbox } = plot;
  let freeUpTo = Infinity;
  pen.save();
  pen.font = `${10 * devicePixelRatio}px ${colour("font")}`;
  pen.textAlign = "left";
  pen.textBaseline = "bottom";
  pen.lineWidth = devicePixelRatio;
  pen.setLineDash([3, 3]);
  for (const { at, type, severity } of events) {
    const x = plot.valToPos(Date.parse(at) / 1000, "x", true);
    pen.strokeStyle = colour(severity === "info" ? "muted" : severity);
    pen.beginPath();
    pen.moveTo(x, bbox.top);
    pen.lineTo(x, bbox.top + bbox.height);
    pen.stroke();
    const { width } = pen.measureText(type);
    const left = Math.min(x - width / 2, pen.canvas.width - width);
    if (!namesEvents || left + width > freeUpTo) continue;
    pen.fillStyle = colour("muted");
    pen.fillText(type, left, bbox.top - 2);
    freeUpTo = left - 6;
  }
  pen.restore();
}

function tickText(seconds: number, stepSeconds: number): string {
  const time = localTime(seconds * 1000);
  return stepSeconds >= 43200
    ? time.slice(5, 16).replace("T", " ")
    : time.slice(11, stepSeconds < 60 ? 19 : 16);
}

function options(latest: { current: Props }, width: number): uPlot.Options {
  const colour = readPalette();
  const { lines, text, namesEvents } = latest.current;
  const axis = {
    stroke: colour("muted"),
    font: `11px ${colour("font")}`,
    ticks: { show: false },
    grid: { stroke: colour("line"), width: 1 },
  };
  return {
    width,
    height: HEIGHT,
    padding: [namesEvents ? 16 : 8, 28, 0, 0],
    cursor: { y: false, drag: { x: false, y: false }, sync: { key: "page" } },
    scales: {
      x: { range: () => [latest.current.from, latest.current.to] },
      y: { range: (_plot, _least, most) => [0, most * 1.1 || 1] },
    },
    axes: [
      {
        ...axis,
        size: 24,
        space: 90,
        values: (_plot, ticks, _axis, _space, step) => ticks.map((tick) => tickText(tick, step)),
      },
      { ...axis, size: 72, values: (_plot, ticks) => ticks.map(text) },
    ],
    series: [
      {
        label: "Time",
        value: (_plot, seconds: number | null) => (seconds ? clock(seconds * 1000) : UNKNOWN),
      },
      ...lines.map(({ label }, index) => ({
        label: `${label} (${index ? "dashed" : "solid"})`,
        stroke: colour(index ? "second" : "accent"),
        dash: index ? [5, 3] : undefined,
        width: 1.5,
        points: { size: 3 },
        value: (_plot: uPlot, value: number | null) => text(value),
      })),
    ],
    hooks: { draw: [(plot) => markEvents(plot, latest.current, colour)] },
  };
}

export function Chart(props: Props) {
  const [element, size] = useSize();
  const plot = useRef<uPlot>();
  const latest = useRef(props);
  latest.current = props;
  useLayoutEffect(() => {
    if (!element.current || !size) return;
    const made = (plot.current = new uPlot(options(latest, size.width), [[]], element.current));
    return () => made.destroy();
  }, [size?.width, useTheme(), props.lines.map(({ label }) => label).join()]);
  useLayoutEffect(() =>
    plot.current?.setData(uPlot.join(props.lines.map(({ seconds, values }) => [seconds, values]))),
  );
  return <div class="chart" ref={element} />;
}
