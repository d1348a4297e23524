// Decides what is drawn and in which tone, so that a frame has only to paint it.
import type { Status } from "../api/types";
import { count } from "../format";
import { append } from "../lists";
import {
  deviceStatus,
  isFault,
  linkStatus,
  linkTone,
  metricTone,
  type Mode,
  notableLinks,
} from "./colouring";
import { type Box, centre, type Layout, type Point, type Tile } from "./layout";
import { type Device, type Fabric, joinsSwitches, type Link } from "./model";

/** A cubic Bézier curve. */
export type Curve = [Point, Point, Point, Point];

export interface Wire {
  curve: Curve;
  tone: string;
  /** In pixels, at any zoom. */
  width: number;
  link: Link;
}

export interface Highlight {
  links: Link[];
  /** Whether its links between switches are few enough to draw one by one. */
  withWires: boolean;
}

export type Target = { link: Link } | { device: Device };

export interface Scene {
  layout: Layout;
  ribbons: { curve: Curve; tone: string; width: number; label: string }[];
  tiles: { tile: Tile; tone: string; outline: string | undefined }[];
  cellsByTone: Map<string, Box[]>;
  wires: Wire[];
  badges: { at: Point; status: Status; target: Target }[];
  pickedCells: Box[];
}

const MOST_BADGES = 400;
const MOST_FAULT_WIRES = 200;
const MOST_METRIC_WIRES = 10;
const MOST_LOOSE_WIRES = 1500;

function descent(from: Point, to: Point): Curve {
  const y = (from.y + to.y) / 2;
  return [from, { x: from.x, y }, { x: to.x, y }, to];
}

export function pointOn([a, b, c, d]: Curve, t: number): Point {
  const u = 1 - t;
  const along = (axis: keyof Point) =>
    u ** 3 * a[axis] + 3 * u * t * (u * b[axis] + t * c[axis]) + t ** 3 * d[axis];
  return { x: along("x"), y: along("y") };
}

/** Ports are spread along a tile's edge, so that parallel cables stay apart. */
function curveOf(layout: Layout, link: Link): Curve | undefined {
  const [upper, lower] = [link.a, link.b]
    .flatMap(({ device, port }) => {
      const tile = layout.tiles.get(device);
      return tile ? [{ tile, x: tile.x + 6 + ((port - 1) % 16) * ((tile.width - 12) / 15) }] : [];
    })
    .sort((a, b) => a.tile.y - b.tile.y);
  if (!upper || !lower) return undefined;
  const to = { x: lower.x, y: lower.tile.y };
  if (upper.tile.y < lower.tile.y)
    return descent({ x: upper.x, y: upper.tile.y + upper.tile.height }, to);
  const y = to.y - 14 - Math.min(Math.abs(upper.x - to.x) / 5, 60);
  return [{ x: upper.x, y: to.y }, { x: upper.x, y }, { x: to.x, y }, to];
}

function addWires(
  scene: Scene,
  links: Link[],
  width: number,
  toneOf: (link: Link) => string,
): void {
  for (const link of links) {
    const curve = curveOf(scene.layout, link);
    if (curve) scene.wires.push({ curve, link, width, tone: toneOf(link) });
  }
}

function addBadges(scene: Scene, faulty: Link[]): void {
  for (const link of faulty) {
    const cell = scene.layout.cells.get(link);
    const curve = curveOf(scene.layout, link);
    const at = cell ? centre(cell) : curve && pointOn(curve, 0.5);
    // A switch that has gone has one badge, and not one for each of its links.
    const isExplained = [link.a, link.b].some(
      ({ device }) => !device.isPresent && scene.layout.tiles.has(device),
    );
    if (at && !isExplained) scene.badges.push({ at, status: linkStatus(link), target: { link } });
  }
  for (const { device, x, y, width } of scene.layout.tiles.values()) {
    const status = deviceStatus(device);
    if (isFault(status))
      scene.badges.push({ at: { x: x + width - 2, y }, status, target: { device } });
  }
  scene.badges.sort((a, b) => Number(b.status === "critical") - Number(a.status === "critical"));
  scene.badges.splice(MOST_BADGES);
}

function bundleTone(mode: Mode, links: Link[]): string {
  if (mode !== "health") return metricTone(mode, links);
  return links.every((link) => linkStatus(link) === "unknown") ? "unread" : "sound";
}

function tileTone(mode: Mode, device: Device): string {
  if (mode !== "health") return metricTone(mode, device.links);
  const status = deviceStatus(device);
  return status === "unknown" ? "unread" : `tile-${status}`;
}

export function compose(fabric: Fabric, layout: Layout, mode: Mode, highlight?: Highlight): Scene {
  const picked = highlight?.links ?? [];
  const tone = (link: Link) => linkTone(mode, link);
  const notable = notableLinks(mode, fabric.links).slice(
    0,
    mode === "health" ? MOST_FAULT_WIRES : MOST_METRIC_WIRES,
  );
  // A wire passes over other tiles, so those at its ends are outlined.
  const outlines = new Map<Device, string>();
  for (const link of mode === "health" ? notable.filter(joinsSwitches) : [])
    outlines.set(link.a.device, tone(link)).set(link.b.device, tone(link));
  for (const { a, b } of picked) outlines.set(a.device, "accent").set(b.device, "accent");
  const scene: Scene = {
    layout,
    ribbons: layout.bundles.map(({ from, to, links }) => ({
      curve: descent(from, to),
      tone: bundleTone(mode, links),
      width: Math.min(1.5 * Math.sqrt(links.length), 44),
      label: count(links.length),
    })),
    tiles: [...layout.tiles.values()].map((tile) => {
      return { tile, tone: tileTone(mode, tile.device), outline: outlines.get(tile.device) };
    }),
    cellsByTone: new Map(),
    wires: [],
    badges: [],
    pickedCells: picked.flatMap((link) => layout.cells.get(link) ?? []),
  };
  for (const [link, cell] of layout.cells) append(scene.cellsByTone, tone(link), cell);
  addWires(scene, layout.loose.slice(0, MOST_LOOSE_WIRES), 1, tone);
  if (highlight?.withWires) addWires(scene, picked, picked.length > 12 ? 1 : 3, () => "accent");
  addWires(scene, notable, notable.length > 12 ? 1.25 : 2.5, tone);
  if (mode === "health") addBadges(scene, notable);
  return scene;
}
