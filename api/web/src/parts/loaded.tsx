import type { ComponentChildren } from "preact";
import type { Resource } from "../api/resource";
import { capitalised, prose } from "../format";
import { Mark } from "./status";

export function Notice({ children }: { children: ComponentChildren }) {
  return <p class="notice">{children}</p>;
}

/** The data once it is there; until then, that it is coming or why it is not. */
export function Loaded<Data>(props: {
  resource: Resource<Data>;
  children: (data: Data) => ComponentChildren;
}) {
  const { data, error } = props.resource;
  if (data !== undefined) return <>{props.children(data)}</>;
  if (!error)
    return (
      <p class="notice" aria-busy="true">
        Loading…
      </p>
    );
  return (
    <Notice>
      <Mark status="unknown" /> {capitalised(prose(error.message))}.
    </Notice>
  );
}
