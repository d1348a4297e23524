// The map on the page: panning, zooming and pointing, by mouse, touch or keyboard.
import { useLayoutEffect, useMemo, useRef, useState } from "preact/hooks";
import type { FatTree } from "../api/types";
import { plural } from "../format";
import { useSize } from "../parts/size";
import { go } from "../route";
import { readPalette, useTheme } from "../shell/theme";
import { type Camera, fit, pan, zoom } from "./camera";
import type { Mode } from "./colouring";
import { type Layout, layOut, type Point, type Size } from "./layout";
import type { Device, Fabric } from "./model";
import { paint } from "./paint";
import { describe, pick, targetHref } from "./pick";
import { compose, type Highlight } from "./scene";

interface Props {
  fabric: Fabric;
  tree: FatTree | undefined;
  mode: Mode;
  highlight?: Highlight;
  /** The camera goes there when this changes, if it would otherwise be too small to read. */
  focus?: Device;
  /** Where the map is part of a page that scrolls, the wheel is left to the page. */
  takesWheel?: boolean;
}

const DRAG_PIXELS = 4;
const KEY_PIXELS = 80;
const ZOOM_STEP = 1.4;
const LEAST_EASY_SCALE = 0.75;
const TIP_PIXELS = 340;

function cameraOn(layout: Layout, device: Device, screen: Size, whole: Camera): Camera | undefined {
  const box = layout.tiles.get(device) ?? (device.links[0] && layout.cells.get(device.links[0]));
  return box && whole.scale < LEAST_EASY_SCALE ? fit(box, screen) : undefined;
}

function Tip({
  at,
  lines: [title, ...details],
  screen,
}: {
  at: Point;
  lines: string[];
  screen: Size;
}) {
  const left = Math.max(0, Math.min(at.x + 14, screen.width - TIP_PIXELS));
  const side =
    at.y < screen.height / 2 ? { top: at.y + 16 } : { bottom: screen.height - at.y + 12 };
  return (
    <div class="tip" style={{ left, maxWidth: TIP_PIXELS, ...side }}>
      <b>{title}</b>
      {details.map((line) => (
        <p>{line}</p>
      ))}
    </div>
  );
}

function Drawing({
  fabric,
  tree,
  mode,
  highlight,
  focus,
  takesWheel,
  screen,
}: Props & { screen: Size }) {
  const canvas = useRef<HTMLCanvasElement>(null);
  const drag = useRef<{ from: Point; camera: Camera; hasMoved: boolean }>();
  const [moved, setMoved] = useState<Camera>();
  const [pointer, setPointer] = useState<Point>();
  const colour = useMemo(readPalette, [useTheme()]);
  const layout = useMemo(
    () => layOut(fabric, tree, screen.width / screen.height),
    [fabric, tree, screen],
  );
  const scene = useMemo(() => compose(fabric, layout, mode, highlight), [layout, mode, highlight]);
  const whole = useMemo(
    () => fit({ x: 0, y: 0, width: layout.width, height: layout.height }, screen),
    [layout],
  );
  const camera = moved ?? whole;
  const target = pointer && pick(scene, camera, pointer);

  useLayoutEffect(() => setMoved(focus && cameraOn(layout, focus, screen, whole)), [focus?.guid]);
  useLayoutEffect(() => {
    if (canvas.current) paint(canvas.current, screen, scene, camera, colour);
  }, [scene, camera, colour]);

  const zoomBy = (factor: number, about = { x: screen.width / 2, y: screen.height / 2 }) =>
    setMoved(zoom(camera, factor, about, whole.scale / 2));
  const place = (event: MouseEvent): Point => ({ x: event.offsetX, y: event.offsetY });
  const keys: Record<string, (() => void) | undefined> = {
    ArrowLeft: () => setMoved(pan(camera, KEY_PIXELS, 0)),
    ArrowRight: () => setMoved(pan(camera, -KEY_PIXELS, 0)),
    ArrowUp: () => setMoved(pan(camera, 0, KEY_PIXELS)),
    ArrowDown: () => setMoved(pan(camera, 0, -KEY_PIXELS)),
    "+": () => zoomBy(ZOOM_STEP),
    "=": () => zoomBy(ZOOM_STEP),
    "-": () => zoomBy(1 / ZOOM_STEP),
    "0": () => setMoved(undefined),
  };
  const onKeyDown = (event: KeyboardEvent) => {
    const action = event.ctrlKey || event.metaKey || event.altKey ? undefined : keys[event.key];
    if (action) event.preventDefault();
    action?.();
  };
  const onPointerDown = (event: PointerEvent) => {
    if (event.button !== 0) return;
    drag.current = { from: place(event), camera, hasMoved: false };
    canvas.current?.setPointerCapture(event.pointerId);
  };
  const onPointerMove = (event: PointerEvent) => {
    const held = drag.current;
    setPointer(held ? undefined : place(event));
    if (!held) return;
    const [x, y] = [event.offsetX - held.from.x, event.offsetY - held.from.y];
    held.hasMoved ||= Math.hypot(x, y) > DRAG_PIXELS;
    if (held.hasMoved) setMoved(pan(held.camera, x, y));
  };
  const onPointerUp = (event: PointerEvent) => {
    const clicked = drag.current?.hasMoved === false && pick(scene, camera, place(event));
    drag.current = undefined;
    if (clicked) go(targetHref(clicked));
  };
  const onWheel = (event: WheelEvent) => {
    if (!takesWheel && !event.ctrlKey) return;
    event.preventDefault();
    zoomBy(Math.exp(-event.deltaY / (event.deltaMode ? 15 : 400)), place(event));
  };
  return (
    <>
      <canvas
        ref={canvas}
        tabIndex={0}
        role="img"
        class={target ? "pointing" : ""}
        width={Math.round(screen.width * devicePixelRatio)}
        height={Math.round(screen.height * devicePixelRatio)}
        aria-label={`Map of ${plural(fabric.links.length, "link")}. Arrow keys pan, plus and minus zoom, and 0 shows all.`}
        {...{ onKeyDown, onPointerDown, onPointerMove, onPointerUp, onWheel }}
        onPointerCancel={() => (drag.current = undefined)}
        onPointerLeave={() => setPointer(undefined)}
      />
      <div class="buttons">
        <button aria-label="Zoom in" onClick={keys["+"]}>
          +
        </button>
        <button aria-label="Zoom out" onClick={keys["-"]}>
          −
        </button>
        <button onClick={keys["0"]}>Fit</button>
      </div>
      {target && <Tip at={pointer} lines={describe(target)} screen={screen} />}
    </>
  );
}

export function MapCanvas(props: Props) {
  const [frame, screen] = useSize();
  return (
    <div class="map" ref={frame}>
      {screen && <Drawing {...props} screen={screen} />}
    </div>
  );
}
