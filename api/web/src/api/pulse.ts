// Tells when there may be something new to fetch: at each sweep, and by the clock in any case.
import { useEffect } from "preact/hooks";
import { address, send } from "./client";

const LEAST_GAP_MS = 2000;
const LONGEST_GAP_MS = 10000;
const RECONNECT_MS = 3000;

/** EventSource cannot send a token. Any message but a comment is news, so none is parsed. */
async function listen(url: string, signal: AbortSignal, onNews: () => void): Promise<void> {
  const reader = (await send(url, { signal })).body
    ?.pipeThrough(new TextDecoderStream())
    .getReader();
  for (let part = await reader?.read(); part?.value; part = await reader?.read())
    if (part.value.includes("data:")) onNews();
}

async function keepListening(url: string, signal: AbortSignal, onNews: () => void): Promise<void> {
  while (!signal.aborted) {
    // Why the stream ended is for the next fetch to find out, and to show.
    await listen(url, signal, onNews).catch(() => undefined);
    onNews();
    await new Promise((resolve) => setTimeout(resolve, RECONNECT_MS));
  }
}

/**
 * A hidden page gives up its stream, because a browser allows only six connections to one server.
 * It must do so within the event: a page that is being left runs nothing afterwards.
 */
function listenWhileVisible(url: string, onNews: () => void): () => void {
  let stop = new AbortController();
  const follow = () => {
    stop.abort();
    stop = new AbortController();
    if (!document.hidden) void keepListening(url, stop.signal, onNews);
  };
  document.addEventListener("visibilitychange", follow);
  follow();
  return () => {
    document.removeEventListener("visibilitychange", follow);
    stop.abort();
  };
}

export function usePulse(fabric: string | undefined, beat: () => void): void {
  useEffect(() => {
    let hasNews = false;
    let beatAt = performance.now();
    const stop = fabric
      ? listenWhileVisible(address("stream", { fabric }), () => (hasNews = true))
      : null;
    const timer = setInterval(() => {
      if (performance.now() - beatAt < (hasNews ? LEAST_GAP_MS : LONGEST_GAP_MS)) return;
      hasNews = false;
      beatAt = performance.now();
      beat();
    }, 250);
    return () => {
      stop?.();
      clearInterval(timer);
    };
  }, [fabric, beat]);
}
