// Light or dark: the system's choice, until the person makes one.
import { useEffect, useState } from "preact/hooks";

const system = matchMedia("(prefers-color-scheme: dark)");
const changes = new EventTarget();
const root = document.documentElement;

function apply(): void {
  root.dataset.theme = localStorage.getItem("theme") ?? (system.matches ? "dark" : "light");
  changes.dispatchEvent(new Event("change"));
}

system.addEventListener("change", apply);
apply();

export function toggleTheme(): void {
  localStorage.setItem("theme", root.dataset.theme === "dark" ? "light" : "dark");
  apply();
}

export function useTheme(): string | undefined {
  const [theme, setTheme] = useState(root.dataset.theme);
  useEffect(() => {
    const follow = () => setTheme(root.dataset.theme);
    changes.addEventListener("change", follow);
    return () => changes.removeEventListener("change", follow);
  }, []);
  return theme;
}

/** For canvases: looks up the style sheet's variables as they are now. */
export function readPalette(): (name: string) => string {
  const style = getComputedStyle(root);
  const known = new Map<string, string>();
  return (name) => {
    const value = known.get(name) ?? style.getPropertyValue(`--${name}`).trim();
    known.set(name, value);
    return value;
  };
}
