// Keeps one answer of the daemon up to date while a view shows it.
import { useEffect, useMemo, useState } from "preact/hooks";
import type { Query } from "../route";
import { useScope } from "../shell/scope";
import { address, asRefusal, type Refusal, send, UNREACHABLE } from "./client";

export interface Resource<Data> {
  data?: Data;
  error?: Refusal;
}

/** After an answer that was slow to make, wait this many times as long before asking again. */
const BACK_OFF = 4;

class Loader<Data> {
  result: Resource<Data> = {};
  private text = "";
  private isBusy = false;
  private isWanted = false;
  private restUntil = 0;

  constructor(
    private readonly url: string,
    private readonly onChange: () => void,
  ) {}

  async load(isUrgent: boolean): Promise<void> {
    const start = performance.now();
    this.isWanted ||= isUrgent;
    if (this.isBusy || (!this.isWanted && start < this.restUntil)) return;
    this.isBusy = true;
    while (await this.fetch());
    this.isBusy = false;
    if (!this.result.error) this.restUntil = start + (performance.now() - start) * BACK_OFF;
    this.onChange();
  }

  /** Returns whether a newer answer has been asked for meanwhile. */
  private async fetch(): Promise<boolean> {
    this.isWanted = false;
    try {
      const text = await (await send(this.url)).text();
      const known = text === this.text ? this.result.data : undefined;
      this.result = { data: known ?? (JSON.parse(text) as Data) };
      this.text = text;
    } catch (thrown) {
      // What the daemon now refuses to vouch for is dropped. Without a daemon, the page says so.
      const error = asRefusal(thrown);
      this.result = { error, data: error.status === UNREACHABLE ? this.result.data : undefined };
    }
    return this.isWanted;
  }
}

/** Fetches again at each revision; and at each beat if it can, unless the answer is fixed. */
export function useAddress<Data>(
  url: string | null,
  beat: number,
  revision: number,
  isFixed = false,
): Resource<Data> {
  const [, setRenders] = useState(0);
  const loader = useMemo(
    () => (url ? new Loader<Data>(url, () => setRenders((renders) => renders + 1)) : null),
    [url],
  );
  useEffect(() => void loader?.load(true), [loader, revision]);
  useEffect(() => {
    if (!isFixed || loader?.result.error) void loader?.load(false);
  }, [loader, beat]);
  return loader?.result ?? {};
}

/** A resource of the fabric in view; nothing for null. */
export function useResource<Data>(resource: string | null, query: Query = {}): Resource<Data> {
  const { summary, at, beat, revision } = useScope();
  const url = resource && address(resource, { ...query, fabric: summary.fabric });
  const isFixed = at !== undefined && (query.at ?? query.to) === at;
  return useAddress(url, beat, revision, isFixed);
}
