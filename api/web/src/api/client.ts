// Requests to the daemon. Addresses are relative, so that a proxy may put us under a prefix.
import { type Query, queryText } from "../route";

export const UNAUTHORIZED = 401;
export const NOT_FOUND = 404;
/** The status of a request that got no answer. */
export const UNREACHABLE = 0;

const PATIENCE_MS = 30000;

export class Refusal extends Error {
  constructor(
    readonly status: number,
    detail: string,
  ) {
    super(detail);
  }
}

export function asRefusal(error: unknown): Refusal {
  return error instanceof Refusal ? error : new Refusal(UNREACHABLE, "the daemon does not answer");
}

/** Tokens last as long as the tab. */
export const tokens = {
  get: (kind: "read" | "admin") => sessionStorage.getItem(`${kind}-token`),
  set: (kind: "read" | "admin", token: string) => sessionStorage.setItem(`${kind}-token`, token),
  any: () => tokens.get("admin") ?? tokens.get("read"),
  forget: (kind: "read" | "admin") => sessionStorage.removeItem(`${kind}-token`),
};

export const address = (resource: string, query: Query) => `api/v1/${resource}${queryText(query)}`;

export async function send(
  url: string,
  init: RequestInit = {},
  token = tokens.any(),
): Promise<Response> {
  const headers: Record<string, string> = token ? { Authorization: `Bearer ${token}` } : {};
  const response = await fetch(url, { signal: AbortSignal.timeout(PATIENCE_MS), ...init, headers });
  if (response.ok) return response;
  // An error that is no problem document comes from a proxy, in the daemon's absence.
  const problem = (await response.json()) as { detail: string };
  throw new Refusal(response.status, problem.detail);
}

export async function download(url: string, name: string): Promise<void> {
  const link = document.createElement("a");
  link.href = URL.createObjectURL(await (await send(url)).blob());
  link.download = name;
  link.click();
  URL.revokeObjectURL(link.href);
}
