// Gives everything its place. A group is a block of tiles, a tile for each switch, with a cell
// under it for each host's link. The links between two blocks are one bundle.
import type { FatTree } from "../api/types";
import { plainNames } from "../format";
import { append, sum } from "../lists";
import { type Device, type Fabric, type Link, otherEnd } from "./model";
import { type Group, sortIntoRows, standsAlone } from "./rows";

export interface Point {
  x: number;
  y: number;
}

export interface Size {
  width: number;
  height: number;
}

export type Box = Point & Size;

export interface Block extends Box {
  title: string;
}

export interface Tile extends Box {
  device: Device;
  label: string;
  block: Block;
}

export interface Bundle {
  from: Point;
  to: Point;
  links: Link[];
}

export interface Layout extends Size {
  blocks: Block[];
  tiles: Map<Device, Tile>;
  cells: Map<Link, Box>;
  bundles: Bundle[];
  /** Links between tiles that are in no bundle, because they are few or stay within a block. */
  loose: Link[];
}

const TILE = { width: 72, height: 22, gap: 6 };
const CELL = { pitch: 9, size: 7.5, inRow: 8 };
const BLOCK = { padding: 8, title: 18, gap: 18 };
const LABEL_LENGTH = 11;
const MOST_LOOSE_LINKS = 150;

/** A director's chip goes by its slot, since its block has the director's name. */
const shortName = (name: string) => plainNames(name).replace(/^.*\/(?=[LS]\d+\/U\d+$)/, "");

/** Names differ at their ends, unless they all end alike. */
function labelsOf(devices: Device[]): string[] {
  const names = devices.map(({ name }) => shortName(name));
  const ends = names.map((name) =>
    name.length > LABEL_LENGTH ? `…${name.slice(1 - LABEL_LENGTH)}` : name,
  );
  const starts = names.map((name) =>
    name.length > LABEL_LENGTH ? `${name.slice(0, LABEL_LENGTH - 1)}…` : name,
  );
  if (new Set(ends).size > 1 || devices.length === 1)
    return new Set(starts).size > new Set(ends).size ? starts : ends;
  return new Set(starts).size > 1 ? starts : devices.map(({ guid }) => `…${guid.slice(-8)}`);
}

function foldedLinks(device: Device): Link[] {
  const port = (link: Link) => (link.a.device === device ? link.a : link.b).port;
  const isFolded = (other: Device, link: Link) =>
    !standsAlone(other) && (other.type !== "aggregation" || link.fault); // it is inside the switch
  return device.links
    .filter((link) => isFolded(otherEnd(link, device).device, link))
    .sort((a, b) => port(a) - port(b));
}

interface Measured extends Group {
  folded: Link[][];
  /** From one line of tiles to the next. */
  pitch: number;
}

function measure(group: Group): Measured {
  const folded = group.devices.map(foldedLinks);
  const cellLines = Math.ceil(Math.max(...folded.map((links) => links.length)) / CELL.inRow);
  return {
    ...group,
    folded,
    pitch: TILE.height + TILE.gap + cellLines * CELL.pitch + (cellLines ? 3 : 0),
  };
}

function shape(group: Measured, mostLines: number) {
  const columns = Math.ceil(group.devices.length / mostLines);
  const lines = Math.ceil(group.devices.length / columns);
  const margin = 2 * BLOCK.padding - TILE.gap;
  return {
    group,
    columns,
    width: columns * (TILE.width + TILE.gap) + margin,
    height: lines * group.pitch + BLOCK.title + margin,
  };
}

/** The fewest lines of tiles that keep the row within the width, or else as narrow as it goes. */
function shapeRow(row: Measured[], mostWidth: number) {
  const longest = Math.max(...row.map((group) => group.devices.length));
  for (let lines = 1; ; lines++) {
    const blocks = row.map((group) => shape(group, lines));
    const width = sum(blocks.map((block) => block.width + BLOCK.gap)) - BLOCK.gap;
    if (width <= mostWidth || lines >= longest)
      return { blocks, width, height: Math.max(...blocks.map((block) => block.height)) };
  }
}

function shapeAll(rows: Measured[][], mostWidth: number) {
  const shaped = rows.map((row) => shapeRow(row, mostWidth));
  const width = Math.max(1, ...shaped.map((row) => row.width));
  const gap = Math.max(70, width / 13);
  return {
    rows: shaped,
    width,
    gap,
    height: Math.max(1, sum(shaped.map((row) => row.height + gap)) - gap),
  };
}

/** Tries widths, for the one that lets the map be drawn largest in a window of this aspect. */
function bestShape(rows: Measured[][], aspect: number) {
  const extent = ({ width, height }: Size) => Math.max(width, height * aspect);
  let best = shapeAll(rows, 400);
  for (let width = 440; width < extent(best); width *= 1.07) {
    const other = shapeAll(rows, width);
    if (extent(other) < extent(best)) best = other;
  }
  return best;
}

function placeBlock(
  layout: Layout,
  { group, columns, width, height }: ReturnType<typeof shape>,
  corner: Point,
): void {
  const block = { ...corner, width, height, title: group.title };
  const labels = labelsOf(group.devices);
  layout.blocks.push(block);
  group.devices.forEach((device, index) => {
    const x = block.x + BLOCK.padding + (index % columns) * (TILE.width + TILE.gap);
    const y = block.y + BLOCK.padding + BLOCK.title + Math.floor(index / columns) * group.pitch;
    layout.tiles.set(device, {
      x,
      y,
      width: TILE.width,
      height: TILE.height,
      device,
      block,
      label: labels[index] ?? "",
    });
    group.folded[index]?.forEach((link, place) =>
      layout.cells.set(link, {
        x: x + 0.75 + (place % CELL.inRow) * CELL.pitch,
        y: y + TILE.height + 2 + Math.floor(place / CELL.inRow) * CELL.pitch,
        width: CELL.size,
        height: CELL.size,
      }),
    );
  });
}

export const centre = (box: Box): Point => ({
  x: box.x + box.width / 2,
  y: box.y + box.height / 2,
});

function bundle(layout: Layout, links: Link[]): void {
  const between = new Map<Block, Map<Block, Link[]>>(
    layout.blocks.map((block) => [block, new Map()]),
  );
  const trunks = links.filter(
    ({ a, b }) => layout.tiles.has(a.device) && layout.tiles.has(b.device),
  );
  for (const link of trunks) {
    const [a, b] = [layout.tiles.get(link.a.device)?.block, layout.tiles.get(link.b.device)?.block];
    if (!a || !b) continue;
    if (a.y === b.y || trunks.length <= MOST_LOOSE_LINKS) layout.loose.push(link);
    else append(between.get(a.y < b.y ? a : b) as Map<Block, Link[]>, a.y < b.y ? b : a, link);
  }
  // A bundle leaves a block on the side that it is heading for, so that bundles fan out.
  const towards = (block: Block, other: Block) =>
    centre(block).x + ((centre(other).x - centre(block).x) / layout.width) * block.width * 0.8;
  for (const [upper, lowers] of between)
    for (const [lower, members] of lowers)
      layout.bundles.push({
        from: { x: towards(upper, lower), y: upper.y + upper.height },
        to: { x: towards(lower, upper), y: lower.y },
        links: members,
      });
}

export function layOut(fabric: Fabric, tree: FatTree | undefined, aspect: number): Layout {
  const { rows, width, height, gap } = bestShape(
    sortIntoRows(fabric, tree).map((row) => row.map(measure)),
    aspect,
  );
  const layout: Layout = {
    width,
    height,
    blocks: [],
    tiles: new Map(),
    cells: new Map(),
    bundles: [],
    loose: [],
  };
  let y = 0;
  for (const row of rows) {
    // Spare width is shared out, so that a pod's spines stand over its leaves.
    const spare = (width - row.width) / row.blocks.length;
    let x = spare / 2;
    for (const block of row.blocks) {
      placeBlock(layout, block, { x, y });
      x += block.width + BLOCK.gap + spare;
    }
    y += row.height + gap;
  }
  bundle(layout, fabric.links);
  return layout;
}
