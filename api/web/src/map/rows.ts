// Sorts the switches into rows by rank, and each row into groups by chassis and pod.
import type { FatTree } from "../api/types";
import { byName, capitalised } from "../format";
import { groupBy } from "../lists";
import { type Device, type Fabric, isSwitch, otherEnd } from "./model";

export interface Group {
  title: string;
  devices: Device[];
}

const neighbours = (device: Device) => device.links.map((link) => otherEnd(link, device).device);

/** An adapter is folded into its switch, if it has one. */
export const standsAlone = (device: Device) =>
  isSwitch(device) || !neighbours(device).some(isSwitch);

export function rankName(rank: number, ranks: number): string {
  if (rank === ranks - 1) return "leaves";
  return rank === ranks - 2 ? "spines" : rank ? `rank ${rank}` : "cores";
}

export const rankCount = (fabric: Fabric) =>
  fabric.devices.reduce((ranks, { rank }) => Math.max(ranks, (rank ?? -1) + 1), 0);

function homesOf(tree: FatTree | undefined): Map<string, string> {
  const homes = new Map<string, string>();
  const pods = tree?.groups.filter((group) => group.kind === "neighborhood") ?? [];
  for (const pod of pods.length > 1 ? pods : [])
    for (const guid of [...pod.uppers, ...pod.lowers]) homes.set(guid, `Pod ${pod.number}`);
  for (const { name, chips } of tree?.chassis ?? [])
    for (const guid of chips) homes.set(guid, name);
  return homes;
}

/** Breadth first, so that a link joins two of one layer or of adjacent layers. */
function layersFrom(start: Device[], unplaced: Set<Device>): Device[][] {
  const layers: Device[][] = [];
  for (let layer = start.filter((device) => unplaced.delete(device)); layer.length;) {
    layers.push(layer);
    layer = layer.flatMap(neighbours).filter((device) => unplaced.delete(device));
  }
  return layers;
}

/** For what is no tree: each island by distance from its best connected switch. */
function rowsByDistance(devices: Device[]): Group[][] {
  const degree = (device: Device) => new Set(neighbours(device).filter(isSwitch)).size;
  const hubs = devices
    .map((device) => ({ device, degree: degree(device) }))
    .sort((a, b) => b.degree - a.degree);
  const unplaced = new Set(devices);
  const rows: Group[][] = [];
  for (const { device } of hubs)
    layersFrom([device], unplaced).forEach((layer, hops) => {
      const title = hops ? `${hops} ${hops > 1 ? "hops" : "hop"} away` : "";
      (rows[hops] ??= []).push({ title, devices: layer });
    });
  return rows;
}

export function sortIntoRows(fabric: Fabric, tree: FatTree | undefined): Group[][] {
  const shown = fabric.devices
    .filter((device) => standsAlone(device) && (device.isPresent || device.links.length))
    .sort((a, b) => byName(a.name, b.name));
  const ranks = rankCount(fabric);
  if (!ranks) return rowsByDistance(shown);

  const homes = homesOf(tree);
  // A switch that has gone is in no pod's list, but belongs with those that it was cabled to.
  const homeOf = (device: Device) =>
    homes.get(device.guid) ??
    ((device.rank ?? 0) >= ranks - 2 && !device.isPresent
      ? neighbours(device)
          .map(({ guid }) => homes.get(guid))
          .find(Boolean)
      : undefined);
  const byRank = groupBy(shown, (device) => device.rank ?? ranks);
  return [...byRank]
    .sort(([a], [b]) => a - b)
    .map(([rank, devices]) => {
      const role = rank === ranks ? "outside the tree" : rankName(rank, ranks);
      return [...groupBy(devices, homeOf)]
        .sort(([a], [b]) => byName(a ?? "", b ?? ""))
        .map(([home, members]) => ({
          title: home ? `${home} ${role}` : capitalised(role),
          devices: members,
        }));
    });
}
