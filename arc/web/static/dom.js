// Building and updating the page. Text only ever becomes text nodes: nothing here parses HTML.

// Control characters and the marks that reverse text are spelled out, as in the terminal.
const CONTROL = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g;

function spelled(mark) {
  const code = mark.charCodeAt(0).toString(16);
  return code.length > 2 ? `\\u${code}` : `\\x${code.padStart(2, "0")}`;
}

const inert = (value) => String(value).replaceAll("\r\n", "\n").replace(CONTROL, spelled);
const isShown = (value) => value !== null && value !== undefined && value !== false && value !== "";

function build(create, selector, children) {
  const [tag, ...classes] = selector.split(".");
  const node = create(tag || "div");
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (!isShown(value)) continue;
    if (name.startsWith("on")) node[name] = value;
    else if (name === "class") classes.push(value);
    else node.setAttribute(name, value === true ? "" : inert(value));
  }
  if (classes.length) node.setAttribute("class", classes.join(" "));
  for (const child of children.flat(Infinity).filter(isShown)) {
    node.append(child instanceof Node ? child : inert(child));
  }
  return node;
}

/** h("a.big", {href}, "text", child, [more]). null, false and "" are left out. */
export const h = (selector, ...rest) => build((tag) => document.createElement(tag), selector, rest);
export const svg = (selector, ...rest) =>
  build((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag), selector, rest);

const keyOf = (node) => `${node.nodeName} ${node.dataset?.key ?? ""}`;

/**
 * Make `parent` show `children`, keeping the nodes that stay, and so focus, selection and open details.
 * A node is reused only for the same data-key: a focused button must not come to mean another task.
 */
export function patch(parent, children) {
  const wanted = children.flat(Infinity).filter(isShown);
  const old = new Map();
  for (const node of [...parent.childNodes].reverse()) {
    if (!old.has(keyOf(node))) old.set(keyOf(node), []);
    old.get(keyOf(node)).push(node);
  }
  const nodes = wanted.map((fresh) => update(old.get(keyOf(fresh))?.pop(), fresh));
  for (const unused of [...old.values()].flat()) unused.remove();
  let next = parent.firstChild;
  for (const node of nodes) {
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
  }
}

function update(node, fresh) {
  if (!node) return fresh;
  if (node instanceof Text) {
    if (node.data !== fresh.data) node.data = fresh.data;
    return node;
  }
  for (const name of new Set([...node.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === node.getAttribute(name)) continue;
    if (value === null) node.removeAttribute(name);
    else node.setAttribute(name, value);
  }
  node.onclick = fresh.onclick;
  node.onsubmit = fresh.onsubmit;
  patch(node, [...fresh.childNodes]);
  return node;
}
