// All that a view shows follows from the address after the #, so that any view can be linked to.
import { useEffect, useState } from "preact/hooks";

export type Query = Record<string, string | number | null | undefined>;

export interface Route {
  path: string[];
  query: URLSearchParams;
}

export function currentRoute(): Route {
  const [, path = "", query = ""] = /^#?([^?]*)\??(.*)$/.exec(location.hash) ?? [];
  return { path: path.split("/").filter(Boolean), query: new URLSearchParams(query) };
}

export function useRoute(): Route {
  const [route, setRoute] = useState(currentRoute);
  useEffect(() => {
    const follow = () => setRoute(currentRoute());
    addEventListener("hashchange", follow);
    follow();
    return () => removeEventListener("hashchange", follow);
  }, []);
  return route;
}

export function parameter(name: string): string | undefined {
  return currentRoute().query.get(name) || undefined;
}

/** The parameter if it is one of the choices; else the usual one, or the first. */
export function choice<Choice extends string>(
  name: string,
  choices: Record<Choice, unknown>,
  usual?: Choice,
): Choice {
  const given = parameter(name) ?? "";
  return (Object.hasOwn(choices, given) ? given : (usual ?? Object.keys(choices)[0])) as Choice;
}

/** With its "?", if it has anything. Empty values are left out. */
export function queryText(query: Query): string {
  const pairs = Object.entries(query).flatMap(([name, value]) =>
    value == null || value === "" ? [] : [[name, String(value)]],
  );
  return pairs.length ? `?${new URLSearchParams(pairs).toString().replaceAll("%3A", ":")}` : "";
}

/** Another view of the same fabric at the same time. */
export function href(path: string, query: Query = {}): string {
  return `#/${path}${queryText({ fabric: parameter("fabric"), at: parameter("at"), ...query })}`;
}

/** This view, with some parameters changed. */
export function hrefWith(changes: Query): string {
  const { path, query } = currentRoute();
  return href(path.join("/"), { ...Object.fromEntries(query), ...changes });
}

export function go(address: string): void {
  location.hash = address;
}
