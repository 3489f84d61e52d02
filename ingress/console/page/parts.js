// The pieces that views are made of.
/** @import {Child} from "./dom.js" */
/** @import {Icon} from "./icons.js" */
import { mayWrite } from "./api.js";
import { h } from "./dom.js";
import { count, ifKnown, percent, words } from "./format.js";
import { icon } from "./icons.js";

const mostRows = 200;

const tones = {
  good: ["running", "online", "delivered", "ready", "open", "admitted"],
  busy: ["queued", "sent", "scheduled", "starting"],
  wary: ["paused", "connecting", "restarting", "delegated", "unknown", "expired", "stale", "dropping", "blocked"],
  bad: ["failed", "rejected", "held", "stopped", "refused", "not_ready", "gone"],
};

/** @param {string} state */
export const toneOf = (state) => Object.entries(tones).find(([, states]) => states.includes(state))?.[0] ?? "";

/** @param {string} state */
export const badge = (state) => h("span.badge." + toneOf(state), {}, words(state));

/** @param {Child} text */
export const mono = (text) => h("span.mono", {}, text);

/** @param {Child} text */
export const faint = (text) => h("span.faint", {}, text);

/** @param {string} title @param {Child} summary @param {Child[]} tools */
export const heading = (title, summary, ...tools) =>
  h("header.heading", {}, h("div", {}, h("h1", {}, title), h("p", {}, summary)), h("div.tools", {}, ...tools));

/** @param {string} title @param {Child} aside @param {Child[]} body */
export const card = (title, aside, ...body) =>
  h("section.card", { "data-key": title }, h("header", {}, h("h2", {}, title), h("div.tools", {}, aside)), ...body);

/** @param {Icon} picture @param {string} title @param {string} hint */
export const empty = (picture, title, hint) => h("div.empty", {}, icon(picture), h("strong", {}, title), h("p", {}, hint));

/** @param {"bad" | "wary"} tone @param {Child} text */
export const notice = (tone, text) => h("p.notice." + tone, { role: "alert" }, text);

/** Labelled values; those with none are left out. @param {Record<string, Child>} entries */
export const facts = (entries) =>
  h("dl.facts", {}, Object.entries(entries).map(([label, value]) => (value || value === 0) && h("div", {}, h("dt", {}, label), h("dd", {}, value))));

/** @param {string} label @param {Element} control */
export const field = (label, control) => h("label.field", {}, h("span", {}, label), control);

/** @param {string} label @param {() => unknown} onclick */
export const button = (label, onclick) => h("button", { type: "button", onclick }, label);

/** The attributes of a control that changes the gateway. */
export const writing = () => (mayWrite() ? {} : { disabled: true, title: "This token can only read" });

/** A button that changes the gateway. @param {string} label @param {string} subject @param {() => unknown} onclick */
export const action = (label, subject, onclick) =>
  h("button", { type: "button", "aria-label": `${label} ${subject}`, onclick, ...writing() }, label);

/** @param {string} label @param {(text: string) => void} changed gets the text in lower case */
export const filter = (label, changed) =>
  h("input.filter", {
    type: "search", placeholder: label, "aria-label": label,
    oninput: (/** @type {Event} */ e) => changed(/** @type {HTMLInputElement} */ (e.target).value.trim().toLowerCase()),
  });

/** A share from 0 to 1, of which more is better. @param {number} value */
export function gauge(value) {
  const tone = value >= 0.95 ? "good" : value >= 0.8 ? "wary" : "bad";
  const bar = h("svg." + tone, { "aria-hidden": "true" }, h("rect", { width: `${100 * (value || 0)}%`, height: "100%" }));
  return h("span.gauge", {}, bar, h("span", {}, ifKnown(value, percent)));
}

/**
 * A column's label may end in a class, as in "Sent.number". On a phone each row becomes a block of labelled values.
 * @template T @param {T[]} rows @param {(row: T) => string} key @param {Record<string, (row: T) => Child>} columns
 */
export function table(rows, key, columns) {
  const all = Object.entries(columns).map(([name, cell]) => {
    const [label, kind = ""] = name.split(".");
    return { label, kind, cell };
  });
  const line = (/** @type {T} */ row) =>
    h("tr", { "data-key": key(row) }, all.map((c) => h("td." + c.kind, { "data-label": c.label }, c.cell(row))));
  return h("div.scroll", {},
    h("table.rows", {},
      h("thead", {}, h("tr", {}, all.map((c) => h("th." + c.kind, { scope: "col" }, h("span", {}, c.label))))),
      h("tbody", {}, rows.slice(0, mostRows).map(line))),
    rows.length > mostRows && h("p.footnote", {}, `The first ${mostRows} of ${count(rows.length)}.`));
}
