// A run's transcript: one line a step, which opens to the whole of it.

import { h } from "./dom.js";
import { timeOfDay } from "./parts.js";

const MARKS = { tool_call: "→", tool_result: "←", text: "•", output: "│", prompt: "▸", end: "■" };

export function stepRow(step) {
  const line = [
    h("time.soft", timeOfDay(step.at, "medium")),
    h("span.soft", { "aria-hidden": "true" }, MARKS[step.type]),
    h("span.clip", step.line),
  ];
  const content = step.detail ? h("details", h("summary.line", line), h("pre", step.detail)) : h(".line", line);
  return h("li", { class: step.ok ? step.type : "error", "data-key": `${step.at} ${step.type}` }, content);
}
