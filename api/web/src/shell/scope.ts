// What every view is about: one fabric, at one time.
import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Summary } from "../api/types";

export interface Scope {
  /** Of the present, whatever `at` is. */
  summary: Summary;
  /** RFC 3339; undefined for the present. */
  at: string | undefined;
  /** The time in view by the daemon's clock, which the browser's may disagree with. */
  nowMs: number;
  isConnected: boolean;
  beat: number;
  revision: number;
  /** Has everything fetched again, after a change. */
  revise: () => void;
}

export const ScopeContext = createContext<Scope | null>(null);

export function useScope(): Scope {
  const scope = useContext(ScopeContext);
  if (!scope) throw new Error("a view is outside the app");
  return scope;
}
