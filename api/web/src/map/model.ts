// The fabric as the map sees it: its devices and links, with their load and their faults.
import { useMemo } from "preact/hooks";
import type { Faults } from "../api/faults";
import { type Resource, useResource } from "../api/resource";
import type { End, Finding, NodeType, Traffic } from "../api/types";
import { most } from "../lists";
import { useScope } from "../shell/scope";

export interface Device {
  guid: string;
  name: string;
  type: NodeType;
  rank: number | null;
  isPresent: boolean;
  links: Link[];
  fault: Finding | undefined;
}

export interface LinkEnd extends End {
  device: Device;
}

/** Use and congestion are percentages, of the worse direction. Null is unknown. */
export interface Link {
  a: LinkEnd;
  b: LinkEnd;
  isUp: boolean | null;
  gbps: number | null;
  use: number | null;
  congestion: number | null;
  errors: number | null;
  /** An end was not read, so there may be more errors. */
  isIncomplete: boolean;
  fault: Finding | undefined;
}

export interface Fabric {
  devices: Device[];
  links: Link[];
}

/** A time in the past has no "last sweep", so it is shown by the minutes that led up to it. */
export const PAST_SECONDS = 300;

export const otherEnd = (link: Link, device: Device) =>
  link.a.device === device ? link.b : link.a;
export const isSwitch = (device: Device) => device.type === "switch";
export const joinsSwitches = (link: Link) => isSwitch(link.a.device) && isSwitch(link.b.device);

function assemble(traffic: Traffic, faults: Faults): Fabric {
  const devices = traffic.nodes.map(([guid, name, type, rank, isPresent]): Device => {
    return { guid, name, type, rank, isPresent, links: [], fault: faults.at({ guid }) };
  });
  const endAt = (index: number, port: number): LinkEnd => {
    const device = devices[index] as Device;
    return { device, guid: device.guid, name: device.name, port };
  };
  const links = traffic.links.map((row) => {
    const [aIndex, aPort, bIndex, bPort, isUp, gbps, aUse, bUse, , aWait, bWait, ...troubles] = row;
    const [errors, , isIncomplete] = troubles;
    // A switch's end comes first: it is still there when a host has gone.
    const [first, second] = [endAt(aIndex, aPort), endAt(bIndex, bPort)];
    const [a, b] =
      isSwitch(first.device) && first.device.isPresent ? [first, second] : [second, first];
    const link: Link = {
      a,
      b,
      isUp,
      gbps,
      errors,
      isIncomplete,
      use: most([aUse, bUse]),
      congestion: most([aWait, bWait]),
      fault: faults.at(a) ?? faults.at(b),
    };
    a.device.links.push(link);
    if (b.device !== a.device) b.device.links.push(link);
    return link;
  });
  return { devices, links };
}

/** Over that many seconds up to the time in view; without them, as briefly as can be. */
export function useFabric(faults: Resource<Faults>, seconds?: number): Resource<Fabric> {
  const { at } = useScope();
  const traffic = useResource<Traffic>("traffic", {
    to: at,
    last: seconds ?? (at && PAST_SECONDS),
  });
  const data = useMemo(
    () => traffic.data && faults.data && assemble(traffic.data, faults.data),
    [traffic.data, faults.data],
  );
  return { data, error: traffic.error ?? faults.error };
}
