// The shell: signing in, navigation, and polling the one view that is on show.
/** @import {Page, View} from "./types.js" */
/** @import {Icon} from "./icons.js" */
import { explain, mayWrite, Refusal, savedToken, session, signIn, signOut } from "./api.js";
import { focus, h, patch, submitted } from "./dom.js";
import { icon } from "./icons.js";
import { field, notice } from "./parts.js";
import { accounts } from "./views/accounts.js";
import { actors } from "./views/actors.js";
import { callbacks } from "./views/callbacks.js";
import { message } from "./views/message.js";
import { nodes } from "./views/nodes.js";
import { overview } from "./views/overview.js";
import { providers } from "./views/providers.js";
import { search } from "./views/search.js";
import { send } from "./views/send.js";
import { unmatched } from "./views/unmatched.js";

const pollEvery = 2000;

/** @type {{name: Icon, title: string, open: (page: Page) => View}[]} */
const sections = [
  { name: "overview", title: "Overview", open: overview },
  { name: "messages", title: "Messages", open: (page) => (page.argument ? message(page) : search(page)) },
  { name: "send", title: "Send", open: send },
  { name: "providers", title: "Providers", open: providers },
  { name: "callbacks", title: "Callbacks", open: callbacks },
  { name: "unmatched", title: "Unmatched", open: unmatched },
  { name: "accounts", title: "Accounts", open: accounts },
  { name: "actors", title: "Actors", open: actors },
  { name: "nodes", title: "Nodes", open: nodes },
];

const app = /** @type {HTMLElement} */ (document.getElementById("app"));

/** @typedef {{section: typeof sections[0], address: string, view: View, loaded: boolean, failure: string}} Visit */
/** @type {Visit | null} */
let visit = null;
/** @type {ReturnType<typeof setTimeout> | undefined} */
let timer;
let loading = Promise.resolve(), drawing = false;

const brand = () => h("div.brand", {}, h("img", { src: "console/icon.svg", alt: "" }), "Baton");

/** @param {Icon} picture @param {string} label @param {() => void} onclick */
const tool = (picture, label, onclick) => h("button.plain", { title: label, "aria-label": label, onclick }, icon(picture));

/** Removing the focused element runs its blur listener, which must not patch the page in the middle of a patch. */
function draw() {
  if (!visit || drawing) return;
  drawing = true;
  try {
    patch(app, shell(visit));
  } finally {
    drawing = false;
  }
}

/** @param {Visit} visit */
function shell({ section, address, view, loaded, failure }) {
  const links = sections.map((s) => h("a", { href: "#/" + s.name, "aria-current": s === section && "page" }, icon(s.name), s.title));
  return h("div.shell", {},
    h("button.skip", { onclick: () => focus("main") }, "Skip to content"),
    h("aside", {}, brand(), h("nav", { "aria-label": "Sections" }, links),
      h("footer", {},
        h("div.operator", {}, h("strong", {}, session.operator?.name), h("span", {}, mayWrite() ? "Full access" : "Read only")),
        tool("theme", "Switch between light and dark", switchTheme), tool("leave", "Sign out", () => leave()))),
    h("main", { tabindex: -1, "data-key": address, "aria-busy": String(!loaded && !failure) },
      failure && notice("bad", failure + (loaded ? " What is shown may be out of date." : "")),
      loaded && view.draw()));
}

/** Loads wait for each other, so that an old answer never replaces a newer one. */
const refresh = () => (loading = loading.then(load, load));

async function load() {
  const current = visit;
  clearTimeout(timer);
  if (!current || document.hidden) return;
  let again = true;
  try {
    await current.view.load();
    [current.loaded, current.failure, again] = [true, "", !current.view.settled?.()];
  } catch (error) {
    if (current !== visit) return;
    if (error instanceof Refusal && error.status === 401) return leave("The gateway no longer knows this token.");
    current.failure = explain(error);
  }
  if (current !== visit) return;
  clearTimeout(timer);
  if (again) timer = setTimeout(refresh, pollEvery);
  draw();
}

/** Shows the view that the address names. */
async function open() {
  const address = location.hash, [, name, argument = ""] = address.split("/");
  const section = sections.find((s) => s.name === name) ?? sections[0], first = !visit;
  visit = { section, address, view: section.open({ argument, redraw: draw, refresh }), loaded: false, failure: "" };
  document.title = section.title + " · Baton";
  draw();
  scrollTo(0, 0);
  document.querySelector("[aria-current]")?.scrollIntoView({ block: "nearest", inline: "center" });
  if (!first) focus("main");
  loading = Promise.resolve(); // the last view's answer is of no interest
  await refresh();
  focus("main [data-start]");
}

/** @param {string} token */
const enter = (token) => signIn(token).then(open, (error) => askForToken(explain(error)));

function leave(why = "") {
  signOut();
  askForToken(why);
}

function askForToken(failure = "") {
  visit = null;
  document.title = "Sign in · Baton";
  patch(app, h("main.gate", {}, h("form.card", { onsubmit: submitted(({ token }) => enter(token.trim())) },
    brand(), h("h1", {}, "Sign in to the console"),
    field("Admin token", h("input", { name: "token", type: "password", required: true, autocomplete: "off" })),
    failure && notice("bad", failure),
    h("button.primary", {}, "Sign in"),
    h("p.faint", {}, "Use admin.token, or one of admin.tokens, from the gateway's configuration. It is kept only in this tab."))));
  focus("input");
}

/** A link may bring the token in its fragment, which no server sees. It leaves the address bar at once. */
function follow() {
  const given = new URLSearchParams(location.hash.slice(1).replaceAll("+", "%2B")).get("token");
  if (given !== null) history.replaceState(null, "", "#/overview");
  const token = given ?? savedToken();
  if (given === null && session.operator) open();
  else if (token) enter(token);
  else askForToken();
}

/** Choosing the system's own scheme means following the system again. */
function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const next = (localStorage.getItem("theme") ?? system) === "dark" ? "light" : "dark";
  if (next === system) localStorage.removeItem("theme");
  else localStorage.setItem("theme", next);
  applyTheme();
}

function applyTheme() {
  document.documentElement.dataset.theme = localStorage.getItem("theme") ?? "system";
}

/** @param {KeyboardEvent} event */
function shortcut(event) {
  const typing = event.target instanceof Element && event.target.closest("input, textarea, select, dialog");
  if (event.key !== "/" || typing || !visit || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  location.hash = "#/messages";
  focus("main [data-start]");
}

addEventListener("hashchange", follow);
addEventListener("keydown", shortcut);
document.addEventListener("visibilitychange", refresh);
applyTheme();
follow();
