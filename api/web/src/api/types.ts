// The parts of the daemon's answers that the dashboard reads. /openapi.json has them in full.
export type Severity = "info" | "warning" | "critical";
export type Status = Severity | "ok" | "unknown";
export type NodeType = "switch" | "adapter" | "router" | "aggregation";

export interface Page<Item> {
  items: Item[];
  next: string | null;
}

export interface Summary {
  fabric: string;
  status: Status;
  ports_polled: number;
  ports_read: number;
  sweep_seconds: number | null;
  swept_at: string | null;
  age_seconds: number | null;
  simulated: boolean;
}

export interface Subject {
  /** Null for a device that only a plan knows of. */
  guid: string | null;
  port?: number;
  name: string;
}

export interface End extends Subject {
  guid: string;
  port: number;
}

export interface Finding {
  rule: string;
  severity: Severity;
  message: string;
  subjects: Subject[];
}

/** One that is pieced together from old events has no id, and none of the optional members. */
export interface Alert extends Finding {
  id: string | null;
  started_at: string;
  resolved_at: string | null;
  affected_hosts?: string[];
  next_step?: string | null;
  evidence?: Finding[];
  reason?: string | null;
  quiet?: boolean;
  silenced_by?: number | null;
  acknowledged_by?: number | null;
}

export interface Silence {
  id: number;
  kind: "silence" | "acknowledgement";
  owner: string;
  reason: string;
  scope: string | null;
  rule: string | null;
  alert: string | null;
  expires_at: string;
}

export interface FabricEvent {
  id: number;
  at: string;
  type: string;
  severity: Severity;
  message: string;
  subjects: Subject[];
}

export interface FabricNode {
  guid: string;
  type: NodeType;
  name: string;
  description: string;
  port_count: number;
  device_id: number | null;
  silent: boolean;
}

export interface Counter {
  total: string | null;
  state: string;
}

export interface Port extends End {
  label?: string;
  state: string;
  physical_state: string;
  lanes: number | null;
  speed: string | null;
  gbps: number | null;
  lid: number | null;
  peer: End | null;
  lost_peer?: End;
  lost_at?: string;
  transmit?: { utilization_percent: number | null };
  receive?: { utilization_percent: number | null };
  counters?: Record<string, Counter>;
}

export interface Host {
  name: string;
  verdict: "good" | "unknown" | "bad";
  reason: string | null;
  ports: Port[];
}

export interface Cable {
  a: End;
  b: End;
  flaps: number | null;
  errors: number | null;
  bit_error_rate_5m?: number | null;
}

export interface History {
  points: [time: string, increase: number | null][];
  mean_per_second: (number | null)[];
}

type Figure = number | null;

export interface Traffic {
  nodes: [guid: string, name: string, type: NodeType, rank: Figure, present: boolean][];
  links: [
    a: number,
    aPort: number,
    b: number,
    bPort: number,
    up: boolean | null,
    gbps: Figure,
    aUse: Figure,
    bUse: Figure,
    peak: Figure,
    aCongestion: Figure,
    bCongestion: Figure,
    errors: Figure,
    flaps: Figure,
    incomplete: boolean,
  ][];
}

export interface FatTree {
  ranks: string[][];
  bisection_gbps: Figure;
  worst_host_gbps: Figure;
  unknown_ports: number;
  findings: Finding[];
  groups: {
    kind: string;
    number: number;
    uppers: string[];
    lowers: string[];
  }[];
  switches: {
    guid: string;
    name: string;
    rank: Figure;
    hosts: number;
    uplinks: number;
    downlinks: number;
    uplink_gbps: Figure;
    oversubscription: Figure;
    host_gbps: Figure;
  }[];
  chassis: { name: string; chips: string[] }[];
}

export interface Baseline {
  taken_at: string | null;
  switches?: number;
  adapters?: number;
  links?: number;
  bisection_gbps?: Figure;
  links_not_compared?: number;
  findings: Finding[] | null;
}

export interface Diff {
  from: string;
  to: string;
  findings: Finding[];
}

export interface Managers {
  managers: (End & { state: string; priority: number })[];
  managers_read: boolean;
  sa_state: string;
  findings: Finding[];
}

export interface Routes {
  tables_read_at: string;
  switches: number;
  tables_read: number;
  paths: { delivered: number; broken: number; unknown: number };
  hop_counts: { hops: number; paths: number }[];
  routes_per_link: { minimum: Figure; mean: Figure; maximum: Figure } | null;
  findings: Finding[];
}

export interface Trace {
  outcome: string;
  note: string;
  hops: Port[];
}

export interface Plan {
  planned: number;
  matched: number;
  mismatched: number;
  unknown: number;
  unplanned: number;
  work_list: { action: string; instruction: string; cable: string | null; source: string | null }[];
}

export interface JobLink extends Cable {
  role: "access" | "uplink";
  suspect: boolean;
  reason: string | null;
  use_percent: Figure;
  congestion_percent: Figure;
}

export interface Job {
  from: string;
  to: string;
  hosts: number;
  unknown_hosts: string[];
  access_links: number;
  uplinks: number;
  suspect_links: number;
  links_incomplete: number;
  items: JobLink[];
}
