// The boxes that views are made of.
import type { ComponentChildren } from "preact";
import type { Status } from "../api/types";
import { percent } from "../format";
import { choice, hrefWith } from "../route";
import { Mark } from "./status";

export function Panel(props: {
  title: string;
  aside?: ComponentChildren;
  children: ComponentChildren;
}) {
  return (
    <section class="panel" aria-label={props.title}>
      <div class="heading">
        <h2>{props.title}</h2>
        <div class="aside">{props.aside}</div>
      </div>
      {props.children}
    </section>
  );
}

interface FigureProps {
  label: string;
  value: ComponentChildren;
  note?: ComponentChildren;
  status?: Status | false;
}

export function Figure({ label, value, note, status }: FigureProps) {
  return (
    <div class="figure">
      <span>{label}</span>
      <b>
        {status && <Mark status={status} />} {value}
      </b>
      <small>{note}</small>
    </div>
  );
}

export function Meter({ value }: { value: number | null | undefined }) {
  return (
    <span class="meter">
      <span>
        <i style={{ width: `${Math.min(value ?? 0, 100)}%` }} />
      </span>
      {percent(value)}
    </span>
  );
}

/** Chooses the value of one parameter of the address; choice() reads it. */
export function Switcher({
  name,
  choices,
  usual,
}: {
  name: string;
  choices: Record<string, string>;
  usual?: string;
}) {
  const chosen = choice(name, choices, usual);
  return (
    <nav class="switcher" aria-label={name}>
      {Object.entries(choices).map(([value, title]) => (
        <a href={hrefWith({ [name]: value })} aria-current={value === chosen}>
          {title}
        </a>
      ))}
    </nav>
  );
}
