// Which part of the map is on the screen.
import type { Box, Point, Size } from "./layout";

/** A point of the map is drawn at its coordinates times the scale, plus x and y. */
export interface Camera extends Point {
  scale: number;
}

const MARGIN = 16;
const LARGEST_FIT = 1.5;
const LARGEST_SCALE = 6;

export function fit(box: Box, screen: Size): Camera {
  const room = (side: keyof Size) => Math.max(screen[side] - 2 * MARGIN, 1) / box[side];
  const scale = Math.min(room("width"), room("height"), LARGEST_FIT);
  return {
    scale,
    x: screen.width / 2 - (box.x + box.width / 2) * scale,
    y: screen.height / 2 - (box.y + box.height / 2) * scale,
  };
}

export const toMap = ({ x, y, scale }: Camera, point: Point): Point => ({
  x: (point.x - x) / scale,
  y: (point.y - y) / scale,
});
export const toScreen = ({ x, y, scale }: Camera, point: Point): Point => ({
  x: point.x * scale + x,
  y: point.y * scale + y,
});
export const pan = (camera: Camera, x: number, y: number): Camera => ({
  ...camera,
  x: camera.x + x,
  y: camera.y + y,
});

/** What is under the point stays there. */
export function zoom(camera: Camera, factor: number, about: Point, leastScale: number): Camera {
  const scale = Math.min(Math.max(camera.scale * factor, leastScale), LARGEST_SCALE);
  const fixed = toMap(camera, about);
  return { scale, x: about.x - fixed.x * scale, y: about.y - fixed.y * scale };
}
