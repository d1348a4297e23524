// Finds what is under the pointer, and says what it is.
import { capitalised, compact, gbps, percent, plural, prose } from "../format";
import { cableHref, endText } from "../parts/links";
import { href } from "../route";
import { type Camera, toMap } from "./camera";
import type { Box, Point } from "./layout";
import type { Link } from "./model";
import { BADGE_PIXELS, spacedBadges } from "./paint";
import { pointOn, type Scene, type Target } from "./scene";

const WIRE_PIXELS = 6;
const WIRE_SAMPLES = Array.from({ length: 101 }, (_, index) => index / 100);

export function pick(scene: Scene, camera: Camera, pointer: Point): Target | undefined {
  const { x, y } = toMap(camera, pointer);
  const isNear = (point: Point, pixels: number) =>
    Math.hypot(point.x - x, point.y - y) * camera.scale <= pixels;
  const isIn = (box: Box) =>
    x >= box.x - 1 && x <= box.x + box.width + 1 && y >= box.y - 1 && y <= box.y + box.height + 1;

  const badge = spacedBadges(scene, camera).find(({ at }) => isNear(at, BADGE_PIXELS / 2 + 1));
  if (badge) return badge.target;
  for (const [device, tile] of scene.layout.tiles) if (isIn(tile)) return { device };
  for (const [link, cell] of scene.layout.cells) if (isIn(cell)) return { link };
  const wire = [...scene.wires]
    .reverse()
    .find(({ curve }) => WIRE_SAMPLES.some((t) => isNear(pointOn(curve, t), WIRE_PIXELS)));
  return wire && { link: wire.link };
}

export const targetHref = (target: Target) =>
  "link" in target ? cableHref(target.link.a) : href(`nodes/${target.device.guid}`);

export function linkFigures(link: Link): string[] {
  if (!link.isUp) return [link.isUp === null ? "state unknown" : "down"];
  return [
    gbps(link.gbps),
    `use ${percent(link.use)}`,
    `congestion ${percent(link.congestion)}`,
    `errors ${compact(link.errors)}`,
  ];
}

/** A title, then details. */
export function describe(target: Target): string[] {
  if ("link" in target) {
    const { link } = target;
    return [
      `${endText(link.a)} ↔ ${endText(link.b)}`,
      linkFigures(link).join(" · "),
      prose(link.fault?.message ?? ""),
    ];
  }
  const { name, type, links, isPresent, fault } = target.device;
  const state = isPresent
    ? `${plural(links.filter((link) => link.isUp).length, "link")} up`
    : "gone";
  return [name, `${capitalised(type)} · ${state}`, prose(fault?.message ?? "")];
}
