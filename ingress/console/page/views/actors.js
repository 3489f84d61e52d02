/** @import {Actor, Page, View} from "../types.js" */
import { confirm } from "../actions.js";
import { call, get } from "../api.js";
import { focus, h } from "../dom.js";
import { count } from "../format.js";
import { icon } from "../icons.js";
import { badge, faint, filter, heading, writing } from "../parts.js";

// A listener may have thousands of children, so the gateway is asked for few of each actor's.
const fewChildren = 50, mostChildren = 800;

/** @typedef {{actor: Actor, parent?: Actor, depth: number, open: boolean}} Row */

/** @param {Actor} actor */
const size = (actor) => actor.children.length + (actor.more_children ?? 0);

/** @param {string} label @param {number} n */
const figure = (label, n) => h(n > 0 ? "td.number" : "td.number.zero", { "data-label": label }, count(n));

/** @param {Page} page @returns {View} */
export function actors(page) {
  /** @type {Actor} */ let root;
  /** @type {Map<string, boolean>} what the operator has opened or closed */ const chosen = new Map();
  let limit = fewChildren, active = "/", sought = "";

  /** The rows on show. A filter keeps what matches, and the way to it. @param {Actor} actor @param {Actor} [parent] @returns {Row[]} */
  function rowsOf(actor, parent, depth = 0) {
    const open = sought !== "" || (chosen.get(actor.path) ?? size(actor) <= fewChildren);
    const below = open ? actor.children.flatMap((child) => rowsOf(child, actor, depth + 1)) : [];
    const matches = `${actor.path} ${actor.kind} ${actor.state}`.toLowerCase().includes(sought);
    return matches || below.length > 0 ? [{ actor, parent, depth, open }, ...below] : [];
  }

  /** @param {Row} row */
  function toggle({ actor, open }) {
    chosen.set(actor.path, !open);
    moveTo(actor);
  }

  /** @param {Actor | undefined} actor */
  function moveTo(actor) {
    active = actor?.path ?? active;
    page.redraw();
    focus(".tree tr[tabindex='0']");
  }

  /** The keys of WAI-ARIA's tree grid. @param {KeyboardEvent} event @param {Row[]} rows @param {number} i */
  function steer(event, rows, i) {
    const row = rows[i], branch = size(row.actor) > 0;
    const move = {
      ArrowDown: () => moveTo(rows[i + 1]?.actor),
      ArrowUp: () => moveTo(rows[i - 1]?.actor),
      ArrowRight: () => (branch && !row.open ? toggle(row) : moveTo(row.actor.children[0])),
      ArrowLeft: () => (branch && row.open ? toggle(row) : moveTo(row.parent)),
      Home: () => moveTo(rows[0].actor),
      End: () => moveTo(rows.at(-1)?.actor),
    }[event.key];
    if (!move) return;
    event.preventDefault();
    move();
  }

  /** @param {Actor} actor */
  const restart = ({ path }) => confirm(page, {
    title: `Restart ${path}?`, verb: "Restart",
    body: "Its children restart with it, and a client's connection is closed. No accepted message is lost, but one that a carrier has not yet answered may be sent twice.",
  }, () => call("POST", "actors/restart", { path }).then(() => `Restarting ${path}.`));

  /** @param {Row} row */
  const name = (row) => {
    const { actor, parent, depth } = row, total = size(actor);
    return h("div.branch", {}, Array.from({ length: depth }, () => h("span.indent")),
      h("span.twist", { onclick: () => total > 0 && toggle(row) }, total > 0 && icon("chevron")),
      h("div", {}, h("strong", {}, parent ? actor.path.slice(parent.path.length).replace(/^\//, "") : "/"),
        total > 0 && h("span.tag", {}, row.open && actor.more_children ? `${count(actor.children.length)} of ${count(total)}` : count(total)),
        actor.last_failure && h("p.alarm", {}, actor.last_failure)));
  };

  /** @param {Row} row @param {number} i @param {Row[]} rows */
  function line(row, i, rows) {
    const { actor, depth, open } = row, tabindex = actor.path === active ? 0 : -1;
    return h("tr", {
      "data-key": actor.path, tabindex, "aria-level": depth + 1, "aria-expanded": size(actor) > 0 && String(open),
      onkeydown: (/** @type {KeyboardEvent} */ event) => steer(event, rows, i),
    },
      h("td", {}, name(row)), h("td.kind", {}, faint(actor.kind)), h("td", {}, badge(actor.state)),
      figure("Restarts", actor.restarts), figure("Mailbox", actor.mailbox), figure("Holding", actor.holding),
      h("td.action", {}, depth > 0 && h("button", { tabindex, "aria-label": "Restart " + actor.path, onclick: () => restart(actor), ...writing() }, "Restart")));
  }

  function draw() {
    const rows = rowsOf(root), cut = rows.some((row) => row.open && row.actor.more_children);
    if (!rows.some((row) => row.actor.path === active)) active = root.path;
    const header = ["Actor", "Kind.kind", "State", "Restarts.number", "Mailbox.number", "Holding.number", "Action.action"].map((c) => c.split("."));
    return [
      heading("Actors", "This node's supervision tree, live. It answers even when an actor is stuck.",
        cut && limit < mostChildren && h("button", { onclick: () => ((limit *= 4), page.refresh()) }, "List more children"),
        filter("Filter by path or state", (text) => ((sought = text), page.redraw()))),
      h("div.card", {}, h("div.scroll", {}, h("table.tree", { role: "treegrid", "aria-label": "Actors" },
        h("thead", {}, h("tr", {}, header.map(([label, kind = ""]) => h("th." + kind, { scope: "col" }, h("span", {}, label))))),
        h("tbody", {}, rows.map(line)))),
        rows.length === 0 && h("p.footnote", {}, `None of the listed actors matches. Up to ${limit} children of each are listed.`)),
    ];
  }

  return { load: async () => (root = await get("actors?children=" + limit)), draw };
}
