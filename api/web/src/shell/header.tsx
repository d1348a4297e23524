import { tokens } from "../api/client";
import type { Summary } from "../api/types";
import { NodeSearch } from "../parts/node-search";
import { Mark } from "../parts/status";
import { go, href } from "../route";
import { useScope } from "./scope";
import { toggleTheme, useTheme } from "./theme";
import { TimeControl } from "./time-control";
import { SECTIONS } from "./views";

function FabricChoice({ fabrics }: { fabrics: Summary[] }) {
  const { summary } = useScope();
  return (
    <select
      aria-label="Fabric"
      value={summary.fabric}
      onChange={(event) => go(href("", { fabric: event.currentTarget.value }))}
    >
      {fabrics.map(({ fabric, status }) => (
        <option value={fabric}>
          {fabric}: {status}
        </option>
      ))}
    </select>
  );
}

export function Header({ section, fabrics }: { section: string; fabrics: Summary[] }) {
  const { summary, at, isConnected, revise } = useScope();
  const otherTheme = useTheme() === "dark" ? "light" : "dark";
  const signOut = () => {
    tokens.forget("read");
    tokens.forget("admin");
    revise();
  };
  return (
    <header>
      <a class="brand" href={href("")}>
        <img src="icon.svg" alt="" width="22" height="22" />
        fabwatch
      </a>
      {fabrics.length > 1 && <FabricChoice fabrics={fabrics} />}
      <nav aria-label="Views">
        {Object.entries(SECTIONS).map(([path, title]) => (
          <a href={href(path)} aria-current={path === section && "page"}>
            {title}
            {!path && !at && <Mark status={isConnected ? summary.status : "unknown"} />}
          </a>
        ))}
      </nav>
      <NodeSearch
        label="Find a name, GUID or LID"
        hotkey="/"
        onPick={(node) => go(href(`nodes/${node.guid}`))}
      />
      <TimeControl />
      <button
        onClick={toggleTheme}
        aria-label={`Use the ${otherTheme} theme`}
        title={`Use the ${otherTheme} theme`}
      >
        ◐
      </button>
      {tokens.any() && <button onClick={signOut}>Sign out</button>}
    </header>
  );
}
