// A search box for nodes, with suggestions that the arrow keys walk.
import { useEffect, useId, useRef, useState } from "preact/hooks";
import { useResource } from "../api/resource";
import type { FabricNode, Page } from "../api/types";
import { useScope } from "../shell/scope";

interface Props {
  label: string;
  hotkey?: string;
  onPick: (node: FabricNode) => void;
}

function useHotkey(key: string | undefined) {
  const input = useRef<HTMLInputElement>(null);
  useEffect(() => {
    const focus = (event: KeyboardEvent) => {
      if (event.key !== key || (event.target as Element).closest("input, select, dialog")) return;
      event.preventDefault();
      input.current?.focus();
    };
    addEventListener("keydown", focus);
    return () => removeEventListener("keydown", focus);
  }, [key]);
  return input;
}

export function NodeSearch({ label, hotkey, onPick }: Props) {
  const { at } = useScope();
  const id = useId();
  const input = useHotkey(hotkey);
  const [text, setText] = useState("");
  const [chosen, setChosen] = useState(0);
  const q = text.trim();
  const found = useResource<Page<FabricNode>>(q ? "search" : null, { q, at, limit: 8 });
  const nodes = found.data?.items ?? [];

  const pick = (node: FabricNode | undefined) => {
    if (!node) return;
    setText("");
    onPick(node);
  };
  const onKeyDown = (event: KeyboardEvent) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step && nodes.length) setChosen((chosen + step + nodes.length) % nodes.length);
    else if (event.key === "Enter") pick(nodes[chosen]);
    else return;
    event.preventDefault();
  };
  return (
    <div class="search">
      <input
        ref={input}
        type="search"
        role="combobox"
        aria-label={label}
        placeholder={label}
        aria-keyshortcuts={hotkey}
        aria-expanded={!!q}
        aria-controls={id}
        aria-activedescendant={nodes.length ? `${id}-${chosen}` : undefined}
        value={text}
        onKeyDown={onKeyDown}
        onInput={(event) => {
          setText(event.currentTarget.value);
          setChosen(0);
        }}
      />
      <ul id={id} role="listbox" hidden={!q} onMouseDown={(event) => event.preventDefault()}>
        {nodes.map((node, index) => (
          <li
            id={`${id}-${index}`}
            role="option"
            aria-selected={index === chosen}
            onClick={() => pick(node)}
          >
            {node.name}{" "}
            <small>
              {node.type} {node.guid}
            </small>
          </li>
        ))}
        {!nodes.length && (
          <li>{found.error?.message ?? (found.data ? "Nothing matches." : "Searching…")}</li>
        )}
      </ul>
    </div>
  );
}
