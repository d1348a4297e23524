import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { count } from "../format";
import { Notice } from "./loaded";

const PAGE = 100;

/** The first items of a list, and a button that shows more of them. */
export function useFirst<Item>(items: Item[], first = PAGE): [Item[], ComponentChildren] {
  const [shown, setShown] = useState(first);
  const more = items.length > shown && (
    <button class="more" onClick={() => setShown(shown + PAGE)}>
      Show more ({count(items.length - shown)} left)
    </button>
  );
  return [items.slice(0, shown), more];
}

export type Column<Row> = [
  title: string,
  cell: (row: Row) => ComponentChildren,
  style?: "number" | "tight",
];

export function Table<Row>(props: {
  rows: Row[];
  columns: Column<Row>[];
  empty: string;
  first?: number;
}) {
  const [rows, more] = useFirst(props.rows, props.first);
  if (!rows.length) return <Notice>{props.empty}</Notice>;
  return (
    <div class="table">
      <table>
        <thead>
          <tr>
            {props.columns.map(([title, , style]) => (
              <th scope="col" class={style}>
                {title}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr>
              {props.columns.map(([, cell, style]) => (
                <td class={style}>{cell(row)}</td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      {more}
    </div>
  );
}
