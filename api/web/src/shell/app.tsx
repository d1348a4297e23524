// Finds the fabric and the time that the address asks for, and keeps in touch with the daemon.
import { useCallback, useEffect, useState } from "preact/hooks";
import { address, UNAUTHORIZED } from "../api/client";
import { usePulse } from "../api/pulse";
import { useAddress } from "../api/resource";
import type { Page, Summary } from "../api/types";
import { Loaded } from "../parts/loaded";
import { href, parameter, useRoute } from "../route";
import { Banners } from "./banners";
import { Header } from "./header";
import { type Scope, ScopeContext } from "./scope";
import { SignIn } from "./sign-in";
import { viewFor } from "./views";

const LAST_FOUR_DIGIT_YEAR_MS = Date.UTC(9999, 0);

function useCounter(): [number, () => void] {
  const [value, setValue] = useState(0);
  return [value, useCallback(() => setValue((old) => old + 1), [])];
}

function timeInView(): string | undefined {
  const time = Date.parse(parameter("at") ?? "");
  return time > 0 && time < LAST_FOUR_DIGIT_YEAR_MS ? new Date(time).toISOString() : undefined;
}

function daemonNowMs({ swept_at, age_seconds }: Summary): number {
  return swept_at ? Date.parse(swept_at) + (age_seconds ?? 0) * 1000 : Date.now();
}

function Frame({ scope, fabrics }: { scope: Scope; fabrics: Summary[] }) {
  const { path } = useRoute();
  const { summary, isConnected } = scope;
  const status = isConnected ? summary.status : "disconnected";
  useEffect(() => {
    document.title = `${status} · ${summary.fabric}${summary.simulated ? " (simulated)" : ""} · fabwatch`;
  }, [status, summary.fabric, summary.simulated]);
  useEffect(() => scrollTo(0, 0), [path.join()]);
  return (
    <ScopeContext.Provider value={scope}>
      <div class="top">
        <Header section={path[0] ?? ""} fabrics={fabrics} />
        <Banners />
      </div>
      <main key={[summary.fabric, ...path].join()} class={isConnected ? "" : "faded"}>
        {viewFor(path)}
      </main>
    </ScopeContext.Provider>
  );
}

export function App() {
  const { query } = useRoute();
  const [beat, nextBeat] = useCounter();
  const [revision, revise] = useCounter();
  const fabrics = useAddress<Page<Summary>>(address("fabrics", {}), beat, revision);
  const items = fabrics.data?.items ?? [];
  const wanted = query.get("fabric");
  const summary = wanted ? items.find((item) => item.fabric === wanted) : items[0];
  usePulse(summary?.fabric, nextBeat);

  if (fabrics.error?.status === UNAUTHORIZED) return <SignIn onToken={revise} />;
  if (!summary)
    return (
      <main class="alone">
        <Loaded resource={fabrics}>
          {() => (
            <p class="notice">
              There is no fabric named “{wanted}”.{" "}
              <a href={href("", { fabric: null })}>Go to the overview</a>
            </p>
          )}
        </Loaded>
      </main>
    );
  const at = timeInView();
  const nowMs = at ? Date.parse(at) : daemonNowMs(summary);
  const scope = { summary, at, nowMs, isConnected: !fabrics.error, beat, revision, revise };
  return <Frame scope={scope} fabrics={items} />;
}
