// Paints one frame of a scene.

import { SHAPES } from "../parts/status";
import { type Camera, toMap, toScreen } from "./camera";
import type { Box, Point, Size } from "./layout";
import { type Curve, pointOn, type Scene } from "./scene";

interface Frame {
  pen: CanvasRenderingContext2D;
  scene: Scene;
  camera: Camera;
  colour: (tone: string) => string;
  isVisible: (box: Box) => boolean;
}

export const BADGE_PIXELS = 16;
const LEAST_LEGIBLE_SCALE = 0.55;
const MOST_LABELLED_RIBBONS = 16;

function stroke({ pen }: Frame, [a, b, c, d]: Curve): void {
  pen.beginPath();
  pen.moveTo(a.x, a.y);
  pen.bezierCurveTo(b.x, b.y, c.x, c.y, d.x, d.y);
  pen.stroke();
}

function setText({ pen, colour }: Frame, size: number, align: CanvasTextAlign, tone: string): void {
  pen.font = `${size}px ${colour("font")}`;
  pen.textAlign = align;
  pen.textBaseline = "middle";
  pen.fillStyle = colour(tone);
}

function paintRibbons(frame: Frame): void {
  const { pen, scene, colour, camera } = frame;
  pen.globalAlpha = 0.55;
  for (const { curve, tone, width } of scene.ribbons) {
    pen.strokeStyle = colour(tone);
    pen.lineWidth = width;
    pen.setLineDash(tone === "unread" ? [4, 4] : []);
    stroke(frame, curve);
  }
  pen.setLineDash([]);
  pen.globalAlpha = 1;
  if (scene.ribbons.length > MOST_LABELLED_RIBBONS) return;
  setText(frame, 10 / camera.scale, "center", "text");
  for (const { curve, label } of scene.ribbons) {
    const { x, y } = pointOn(curve, 0.8);
    pen.fillText(label, x, y);
  }
}

function paintBlocks(frame: Frame): void {
  const { pen, scene, colour, camera, isVisible } = frame;
  const blocks = scene.layout.blocks.filter(isVisible);
  pen.fillStyle = colour("sunken");
  for (const { x, y, width, height } of blocks) pen.fillRect(x, y, width, height);
  const size = Math.min(Math.max(11, 10 / camera.scale), 19);
  setText(frame, size, "left", "muted");
  for (const { x, y, width, title } of blocks) pen.fillText(title, x + 8, y + 13, width - 16);
}

/** What was not read is hollow, so that it differs by more than colour. */
function paintBoxes({ pen, colour, isVisible }: Frame, boxes: Box[], tone: string): void {
  pen.fillStyle = pen.strokeStyle = colour(tone);
  pen.lineWidth = 1;
  for (const { x, y, width, height } of boxes.filter(isVisible))
    if (tone === "unread") pen.strokeRect(x + 0.5, y + 0.5, width - 1, height - 1);
    else pen.fillRect(x, y, width, height);
}

function paintTiles(frame: Frame): void {
  const { pen, scene, colour, camera, isVisible } = frame;
  const tiles = scene.tiles.filter(({ tile }) => isVisible(tile));
  for (const { tile, tone } of tiles) paintBoxes(frame, [tile], tone);
  pen.lineWidth = Math.max(1.5, 1.5 / camera.scale);
  for (const { tile, outline } of tiles) {
    if (!outline) continue;
    pen.strokeStyle = colour(outline);
    pen.strokeRect(tile.x, tile.y, tile.width, tile.height);
  }
  if (camera.scale < LEAST_LEGIBLE_SCALE) return;
  setText(frame, 11, "center", "text");
  for (const { tile, tone } of tiles) {
    pen.fillStyle = colour(`on-${tone}`) || colour("text");
    pen.fillText(
      tile.label,
      tile.x + tile.width / 2,
      tile.y + tile.height / 2 + 0.5,
      tile.width - 4,
    );
  }
}

function paintWires(frame: Frame, isWanted: (width: number) => boolean): void {
  const { pen, scene, colour, camera } = frame;
  for (const { curve, tone, width, link } of scene.wires) {
    if (!isWanted(width)) continue;
    pen.strokeStyle = colour(tone);
    pen.lineWidth = width / camera.scale;
    pen.setLineDash(link.isUp ? [] : [6 / camera.scale, 4 / camera.scale]);
    stroke(frame, curve);
  }
  pen.setLineDash([]);
}

/** On the screen. Of those that would overlap there is only the worst, until the zoom parts them. */
export function spacedBadges(scene: Scene, camera: Camera) {
  const spaced: (Point & Scene["badges"][number])[] = [];
  for (const badge of scene.badges) {
    const { x, y } = toScreen(camera, badge.at);
    if (
      spaced.every(
        (other) => Math.max(Math.abs(other.x - x), Math.abs(other.y - y)) >= BADGE_PIXELS,
      )
    )
      spaced.push({ ...badge, x, y });
  }
  return spaced;
}

/** They keep their size at any zoom, so that one bad cable shows among thousands. */
function paintBadges({ pen, scene, colour, camera }: Frame): void {
  for (const { x, y, status } of spacedBadges(scene, camera)) {
    const [outline, strokes] = SHAPES[status].map((path) => new Path2D(path)) as [Path2D, Path2D];
    pen.save();
    pen.lineJoin = pen.lineCap = "round";
    pen.translate(x - BADGE_PIXELS / 2, y - BADGE_PIXELS / 2);
    pen.scale(BADGE_PIXELS / 16, BADGE_PIXELS / 16);
    pen.strokeStyle = colour("surface");
    pen.lineWidth = 3;
    pen.stroke(outline);
    pen.fillStyle = colour(status);
    pen.fill(outline);
    pen.strokeStyle = colour(`on-${status}`);
    pen.lineWidth = 1.8;
    pen.stroke(strokes);
    pen.restore();
  }
}

export function paint(
  canvas: HTMLCanvasElement,
  screen: Size,
  scene: Scene,
  camera: Camera,
  colour: Frame["colour"],
): void {
  const pen = canvas.getContext("2d", { alpha: false });
  if (!pen) return;
  const first = toMap(camera, { x: 0, y: 0 });
  const last = toMap(camera, { x: screen.width, y: screen.height });
  const isVisible = ({ x, y, width, height }: Box) =>
    x < last.x && y < last.y && x + width > first.x && y + height > first.y;
  const frame = { pen, scene, camera, colour, isVisible };
  const density = canvas.width / screen.width;
  pen.setTransform(density, 0, 0, density, 0, 0);
  pen.fillStyle = colour("surface");
  pen.fillRect(0, 0, screen.width, screen.height);

  pen.save();
  pen.transform(camera.scale, 0, 0, camera.scale, camera.x, camera.y);
  paintRibbons(frame);
  paintBlocks(frame);
  paintWires(frame, (width) => width <= 1);
  for (const [tone, cells] of scene.cellsByTone) paintBoxes(frame, cells, tone);
  paintBoxes(frame, scene.pickedCells, "accent");
  paintTiles(frame);
  paintWires(frame, (width) => width > 1);
  pen.restore();
  paintBadges(frame);
}
