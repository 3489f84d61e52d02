/** @import {Message, Page, View} from "../types.js" */
import { call, explain } from "../api.js";
import { h, submitted } from "../dom.js";
import { moment, nothing, plural } from "../format.js";
import { icon } from "../icons.js";
import { badge, card, empty, faint, heading, notice, table } from "../parts.js";

/** @typedef {{messages: Message[], more: boolean}} Found */

/** @param {Found} found */
const results = ({ messages, more }) =>
  card(plural(messages.length, "message"), more && faint("There are more; an id or a reference narrows the search"), table(messages, (m) => m.id, {
    "To.name": (m) => h("a", { href: "#/messages/" + m.id }, m.to),
    State: (m) => badge(m.state),
    From: (m) => m.from,
    Account: (m) => m.account,
    Provider: (m) => m.attempts.at(-1)?.provider ?? nothing,
    Reference: (m) => m.reference ?? nothing,
    "Accepted.number": (m) => moment(m.accepted_at),
  }));

/** The query stays out of the address, since it may be a phone number. Back finds it in the history's state. @param {Page} page @returns {View} */
export function search(page) {
  /** @type {string} */ let query = history.state?.query ?? "";
  /** @type {Found | null} */ let found = null;
  let failure = "";

  async function load() {
    [found, failure] = [null, ""];
    if (query) await call("POST", "search", { query }).then((answer) => (found = /** @type {Found} */ (answer)), (error) => (failure = explain(error)));
  }

  /** @param {Record<string, string>} fields */
  async function ask(fields) {
    query = fields.query.trim();
    await page.refresh();
    const exact = found?.messages.find((m) => m.id === query.toLowerCase());
    history.replaceState({ query }, "");
    if (exact) location.hash = "#/messages/" + exact.id;
  }

  function outcome() {
    if (failure) return notice("bad", failure);
    if (found?.messages.length) return results(found);
    return h("div.card", {}, found
      ? empty("search", "No message matches", "The whole value must match. A finished message is kept only for retention.messages.")
      : empty("messages", "Where is this message?", "Find one to see each step that it took, and what the carrier said. Press / to come here from anywhere."));
  }

  const draw = () => [
    heading("Messages", "Any account's, on any node."),
    h("form.search", { role: "search", onsubmit: submitted(ask) }, icon("search"),
      h("input", {
        name: "query", type: "search", value: query, "data-start": true, autocomplete: "off", spellcheck: "false",
        placeholder: "Id, number, reference or carrier id", "aria-label": "Id, number, reference or carrier id",
      }),
      h("button.primary", {}, "Search")),
    outcome(),
  ];

  return { load, draw, settled: () => true };
}
