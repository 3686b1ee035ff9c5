// The frame: which page the address names, and drawing it again whenever the server says that something changed.

import * as actions from "./actions.js";
import { actor, workflow, workflows } from "./actors.js";
import { get, listen } from "./api.js";
import { h, patch } from "./dom.js";
import { memory, search, sensors, skill, skills } from "./library.js";
import { overview } from "./overview.js";
import { heading, message, sentence, setClock } from "./parts.js";
import { task, tasks } from "./tasks.js";

const PAGES = { overview, tasks, sensors, workflows, skills, memory, search };
const INNER = { workflow: [workflow, "workflows"], actor: [actor, "workflows"], skill: [skill, "skills"] };
const LEAST_PAUSE_MS = 400;
const RECONNECT_MS = 2000;

const [main, nav, controls, offline] = ["main", "header nav", "#controls", "#offline"].map((each) => document.querySelector(each));
let name = "Arc";

function route() {
  const { pathname, searchParams } = new URL(`http://arc/${location.hash.slice(2)}`);
  const [, first, id] = pathname.split("/");
  const query = Object.fromEntries(searchParams);
  if (first === "tasks" && /^\d+$/.test(id)) return [task, "tasks", { id }];
  if (Object.hasOwn(INNER, first)) return [...INNER[first], query];
  const section = Object.hasOwn(PAGES, first) ? first : "overview";
  return [PAGES[section], section, query];
}

function drawFrame(section, status) {
  const waiting = status?.needs_owner > 0 && status.needs_owner;
  const link = (each) =>
    h(
      "a",
      { href: `#/${each}`, "aria-current": each === section && "page" },
      sentence(each),
      each === "overview" && waiting && h("span.count", { title: "Waiting for you" }, waiting),
    );
  patch(nav, Object.keys(PAGES).map(link));
  patch(controls, status ? [status.paused_by_owner ? actions.resume() : actions.pause(), actions.add()] : []);
  document.title = `${waiting ? `(${waiting}) ` : ""}${sentence(section)} · ${name}`;
}

let shown = null;

async function draw() {
  const [address, [page, section, query]] = [location.hash, route()];
  main.ariaBusy = String(shown !== address);
  const asked = get("status").then((status) => (setClock(status.now, status.timezone), status));
  const status = await asked.catch(() => null);
  let content;
  try {
    content = await page(query, asked);
  } catch (failure) {
    // What was last seen stays while the server is away; the banner says so.
    if (failure.unreachable && shown === address) return;
    content = [heading("That can't be shown"), h("p.warning", message(failure.message))];
  }
  if (address !== location.hash) return;
  drawFrame(section, status);
  if (shown !== address) main.replaceChildren();
  patch(main, content);
  if (shown !== address) {
    scrollTo(0, 0);
    (main.querySelector("[data-first]") ?? (shown === null ? null : main))?.focus({ preventScroll: true });
  }
  shown = main.dataset.address = address;
  main.ariaBusy = "false";
}

let [drawing, stale] = [false, false];

/** A burst of events costs one more drawing, not one each. */
async function refresh() {
  stale = true;
  if (drawing) return;
  drawing = true;
  while (stale) {
    stale = false;
    await draw().catch(reportError);
    await new Promise((done) => setTimeout(done, LEAST_PAUSE_MS));
  }
  drawing = false;
}

let connection;

/** A hidden tab lets go of its stream: a browser allows only six connections to one server. */
async function connect() {
  connection?.abort();
  const { signal } = (connection = new AbortController());
  while (!signal.aborted && !document.hidden) {
    const failure = await listen(signal, () => {
      offline.hidden = true;
      refresh();
    }).catch((error) => error);
    if (signal.aborted) return;
    const reason = failure?.message ?? "The connection was lost.";
    offline.replaceChildren(h("span", message(`${reason} This page is not live; trying again.`)));
    offline.hidden = false;
    await new Promise((done) => setTimeout(done, RECONNECT_MS));
  }
}

function shortcut(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.closest("input, dialog")) return;
  if (event.key === "/") location.hash = "#/search";
  else if (event.key === "n") controls.querySelector(".primary")?.click();
  else return;
  event.preventDefault();
}

addEventListener("hashchange", draw);
addEventListener("changed", refresh);
addEventListener("keydown", shortcut);
document.addEventListener("visibilitychange", connect);
document.querySelector("#skip").onclick = () => main.focus();
get("identity").then((identity) => (document.querySelector("#name").textContent = name = identity.name), () => {});
refresh();
connect();
