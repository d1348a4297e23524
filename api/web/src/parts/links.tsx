// Links to nodes and cables.
import type { End, Subject } from "../api/types";
import { plainNames } from "../format";
import { href } from "../route";
import { useFirst } from "./table";

export const endText = (end: Pick<End, "name" | "port">) =>
  `${plainNames(end.name)} port ${end.port}`;
export const cableHref = (end: Pick<End, "guid" | "port">) =>
  href(`cables/${end.guid}/${end.port}`);

export function NodeLink({ node }: { node: { guid: string; name: string } }) {
  return (
    <a href={href(`nodes/${node.guid}`)} title={node.name}>
      {plainNames(node.name)}
    </a>
  );
}

export function CableLink({ a, b }: { a: End; b: End }) {
  return (
    <a href={cableHref(a)}>
      {endText(a)} ↔ {endText(b)}
    </a>
  );
}

export function MapLink({ guid }: { guid: string }) {
  return <a href={href("map", { node: guid })}>Show on the map</a>;
}

function SubjectLink({ subject: { guid, port, name } }: { subject: Subject }) {
  if (!guid) return <span>{name}</span>;
  if (!port) return <NodeLink node={{ guid, name }} />;
  return <a href={cableHref({ guid, port })}>{endText({ name, port })}</a>;
}

export function Subjects({ subjects }: { subjects: Subject[] }) {
  const [shown, more] = useFirst(subjects, 4);
  return (
    <span class="subjects">
      {shown.map((subject) => (
        <SubjectLink subject={subject} />
      ))}
      {more}
    </span>
  );
}
