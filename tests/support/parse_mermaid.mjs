// Draws a JSON list of diagrams from stdin, and prints an SVG or an error for each. The argument is node_modules.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";

const { default: mermaid } = await import(pathToFileURL(join(process.argv[2], "mermaid/dist/mermaid.core.mjs")));

const results = [];
for (const text of JSON.parse(readFileSync(0, "utf8"))) {
  try {
    const { svg, warnings } = await mermaid.render("diagram", text);
    results.push(warnings.length ? { error: JSON.stringify(warnings) } : { svg });
  } catch (error) {
    results.push({ error: String(error) });
  }
}
console.log(JSON.stringify(results));
