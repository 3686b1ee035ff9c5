// Drawing a statechart's outline. States stand in one column, nested as in the chart, and name their
// transitions. Arrows run in lanes beside it, onward on the right and back on the left, so none crosses text.

import { svg } from "./dom.js";

const [HEAD, LINE, GAP, INSET, LANE, LETTER] = [34, 17, 24, 12, 12, 6.7];
const LONGEST_LINE = 46;
const MOST_UNFOLDED = 14;

const shorten = (text) => (text.length > LONGEST_LINE ? `${text.slice(0, LONGEST_LINE - 1)}…` : text);
const isWithin = (node, outer) => Boolean(node) && (node === outer || isWithin(node.above, outer));

/** `folded`: a group that is not current hides its states, and takes over their arrows. */
function tree(outline, folded) {
  const nodes = new Map(outline.states.map((state) => [state.path, { ...state, children: [], lines: [], targets: [], hidden: 0 }]));
  for (const node of nodes.values()) node.above = nodes.get(node.parent);
  const shown = (node) => (folded && node.above?.above && !node.above.current ? shown(node.above) : node);
  for (const node of nodes.values()) {
    if (shown(node) === node) node.above?.children.push(node);
    else shown(node).hidden += 1;
  }
  for (const transition of outline.transitions) {
    const targets = transition.targets.map((path) => nodes.get(path));
    const source = nodes.get(transition.source);
    const guards = transition.guards.length ? ` [${transition.guards.join(", ")}]` : "";
    const arrow = targets.length ? ` → ${targets.map((target) => target.name).join(", ")}` : "";
    source.lines.push(`${transition.label || "always"}${guards}${arrow}`);
    shown(source).targets = [...new Set([...shown(source).targets, ...targets.map(shown)])];
  }
  return [...nodes.values()].filter((node) => shown(node) === node);
}

/** Gives the node and all below it a box, and returns where it ends. */
function place(node, x, y, width) {
  let bottom = y + HEAD + node.lines.length * LINE + (node.lines.length ? 4 : 0);
  const isInitial = (child) => Number(child.path === node.initial);
  node.children.sort((a, b) => isInitial(b) - isInitial(a));
  Object.assign(node, { x, y, width, head: bottom - y });
  for (const [index, child] of node.children.entries()) {
    bottom = place(child, x + INSET, bottom + (index ? GAP : 0), width - 2 * INSET);
  }
  node.height = bottom + (node.children.length ? INSET : 0) - y;
  return y + node.height;
}

function edges(nodes) {
  const all = nodes.flatMap((from) => from.targets.map((to) => ({ from, to })));
  // One into or out of a state's own child needs no arrow: the line in its box says it.
  const drawn = all.filter(({ from, to }) => !isWithin(to, from) && !isWithin(from, to));
  const lanes = { [-1]: [], 1: [] };
  for (const edge of drawn) {
    edge.side = edge.to.y > edge.from.y ? 1 : -1;
    edge.straight = edge.to.y === edge.from.y + edge.from.height + GAP;
    edge.start = edge.from.y + (edge.side > 0 ? edge.from.head - 10 : 10);
    edge.end = edge.to.y + (edge.side > 0 ? 12 : edge.to.head - 12);
  }
  const length = (edge) => Math.abs(edge.end - edge.start);
  const meet = (a, b) =>
    Math.min(a.start, a.end) <= Math.max(b.start, b.end) && Math.min(b.start, b.end) <= Math.max(a.start, a.end);
  for (const edge of drawn.filter((each) => !each.straight).sort((a, b) => length(a) - length(b))) {
    const own = lanes[edge.side];
    const free = own.findIndex((lane) => lane.every((other) => other.to === edge.to || !meet(edge, other)));
    edge.lane = free < 0 ? own.push([]) - 1 : free;
    own[edge.lane].push(edge);
  }
  return { drawn, left: lanes[-1].length, right: lanes[1].length };
}

function arrow({ from, to, side, straight, start, end, lane }, width) {
  const border = (node) => node.x + (side > 0 ? node.width : 0);
  const [x, r] = [(side > 0 ? width : 0) + side * (8 + lane * LANE), 6 * side];
  const [line, tip] = straight
    ? [`M${width / 2} ${to.y - GAP}V${to.y - 4}`, `M${width / 2} ${to.y}l-4-7h8z`]
    : [
        `M${border(from)} ${start}H${x - r}q${r} 0 ${r} ${r}V${end - r}q0 ${r} ${-r} ${r}H${border(to) + r}`,
        `M${border(to)} ${end}l${7 * side}-4v8z`,
      ];
  return svg("g.edge", { class: from.current && "current" }, svg("path", { d: line }), svg("path.tip", { d: tip }));
}

function box(node) {
  const { x, y, width, height } = node;
  const isLeaf = !node.children.length;
  const isInitial = node.above?.initial === node.path;
  const kind = ["atomic", "compound"].includes(node.kind) ? isInitial && "start" : node.kind;
  const notes = [kind, node.hidden && `${node.hidden} inside`].filter(Boolean).join(", ");
  const classes = [node.above ? (isLeaf && !node.hidden ? "leaf" : "group") : "root", node.kind, node.current && "current"];
  return svg(
    "g.state",
    { class: classes.filter(Boolean).join(" "), "data-state": node.path },
    svg("title", [node.description, ...node.lines].filter(Boolean).join("\n")),
    svg("rect", { x, y, width, height, rx: 8 }),
    svg("text.name", { x: x + INSET, y: y + 22 }, shorten(node.name)),
    svg("text.kind", { x: x + width - INSET, y: y + 22 }, node.current && isLeaf ? "● now" : notes),
    node.lines.map((line, index) => svg("text.on", { x: x + INSET, y: y + HEAD + 6 + index * LINE }, shorten(line))),
  );
}

export const canFold = (outline) => outline.states.length > MOST_UNFOLDED && tree(outline, true).length < outline.states.length;

export function chart(outline, whole) {
  const nodes = tree(outline, !whole && canFold(outline));
  const root = Object.assign(nodes[0], { name: outline.name });
  const depth = (node) => (node ? 1 + depth(node.above) : 0);
  const letters = (node) => Math.max(shorten(node.name).length * 1.3 + (node.hidden ? 16 : 10), ...node.lines.map((line) => shorten(line).length));
  const width = Math.ceil(Math.max(260, ...nodes.map((node) => letters(node) * LETTER + depth(node) * 2 * INSET)));
  const height = place(root, 0, 0, width);
  const { drawn, left, right } = edges(nodes);
  const across = width + (left + right) * LANE + 4;
  const current = nodes.filter((node) => node.current && !node.children.length).map((node) => node.path);
  drawn.sort((a, b) => a.from.current - b.from.current);
  return svg(
    "svg.chart",
    {
      viewBox: `${-left * LANE - 2} 0 ${across} ${height}`, width: across, role: "img",
      "aria-label": `The chart ${outline.name}, now in ${current.join(" and ") || "no state"}`,
    },
    nodes.map(box),
    drawn.map((edge) => arrow(edge, width)),
  );
}
