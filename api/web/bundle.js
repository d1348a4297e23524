// bundle.js OUTPUT DEPFILE: bundles the dashboard, and writes it as the C that api/dashboard.h
// declares. The packages are those that install.sh has put beside OUTPUT.
import { createHash } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { basename, dirname, extname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";

const TYPES = {
  ".html": "text/html",
  ".js": "text/javascript",
  ".css": "text/css",
  ".svg": "image/svg+xml",
};

const [output, depfile] = process.argv.slice(2);
const sources = join(dirname(fileURLToPath(import.meta.url)), "src");
const modules = resolve(dirname(output), "node_modules");
const licence = (name) => readFileSync(join(modules, name, "LICENSE"), "utf8");

const { outputFiles, metafile } = createRequire(resolve(output))("esbuild").buildSync({
  entryPoints: [
    { in: join(sources, "main.tsx"), out: "dashboard" },
    { in: join(sources, "style/all.css"), out: "dashboard" },
    { in: join(sources, "index.html"), out: "index" },
    { in: join(sources, "icon.svg"), out: "icon" },
  ],
  loader: { ".html": "copy", ".svg": "copy" },
  footer: { js: `/* Preact:\n${licence("preact")}\nuPlot:\n${licence("uplot")}*/` },
  nodePaths: [modules],
  target: ["es2022", "chrome102", "firefox102", "safari16"],
  outdir: dirname(output),
  bundle: true,
  minify: true,
  metafile: true,
  write: false,
});

function bytes(data) {
  const escaped = Buffer.from(data).toString("hex").replace(/../g, "\\x$&");
  return `{"${escaped}", ${data.length}}`;
}

function row({ path, contents }) {
  const name = basename(path).replace("index.html", "");
  const tag = createHash("sha256").update(contents).digest("hex").slice(0, 16);
  return `{"/${name}", "${TYPES[extname(path)]}; charset=utf-8", "W/\\"${tag}\\"",
    ${bytes(contents)},
    ${bytes(gzipSync(contents, { level: 9 }))}},\n`;
}

writeFileSync(
  output,
  `#include "api/dashboard.h"
const struct dashboard_file dashboard_files[] = {\n${outputFiles.map(row).join("")}{0}};\n`,
);
const inputs = Object.keys(metafile.inputs).map((path) => path.replaceAll(" ", "\\ "));
writeFileSync(depfile, `${output}: ${inputs.join(" ")}\n`);
