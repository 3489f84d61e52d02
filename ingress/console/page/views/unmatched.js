/** @import {Inbound, Page, Receipt, View} from "../types.js" */
/** @import {Child} from "../dom.js" */
import { get } from "../api.js";
import { h } from "../dom.js";
import { count, moment, nothing, words } from "../format.js";
import { badge, card, empty, faint, heading, mono, table } from "../parts.js";

const pageSize = 15;

/**
 * One of the gateway's paged lists.
 * @template T @param {Page} page @param {string} path @param {string} title @param {string} allWell @param {Record<string, (row: T) => Child>} columns
 */
function list(page, path, title, allWell, columns) {
  /** @type {{items: T[], total: number, next?: string}} */ let answer;
  /** @type {string[]} the cursors of the pages that led here */ const trail = [];

  /** @param {string} label @param {boolean} possible @param {() => unknown} move */
  const turn = (label, possible, move) =>
    h("button", { "aria-disabled": String(!possible), onclick: () => possible && (move(), page.refresh()) }, label);

  function pager() {
    const { items, total, next = "" } = answer, first = trail.length * pageSize;
    return (total > pageSize || first > 0) && [
      items.length > 0 && faint(`${count(first + 1)}–${count(first + items.length)} of ${count(total)}`),
      turn("Older", first > 0, () => trail.pop()),
      turn("Newer", items.length === pageSize && first + pageSize < total, () => trail.includes(next) || trail.push(next)),
    ];
  }

  return {
    load: async () => (answer = await get(`${path}?limit=${pageSize}&after=${encodeURIComponent(trail.at(-1) ?? "")}`)),
    draw: () => card(title, pager(), answer.items.length > 0 ? table(answer.items, (row) => JSON.stringify(row), columns) : empty("check", "None", allWell)),
  };
}

/** @type {Record<string, (row: Receipt) => Child>} */
const receiptColumns = {
  "Received.name": (r) => moment(r.at),
  Provider: (r) => r.provider,
  To: (r) => r.to || nothing,
  Why: (r) => words(r.reason),
  "Receipt.wide": (r) => h("details", {}, h("summary", {}, mono(r.carrier_id || "No id"), " ", badge(r.state)), h("p.note.faint.mono", {}, r.raw)),
};

/** @type {Record<string, (row: Inbound) => Child>} */
const inboundColumns = {
  "Received.name": (i) => moment(i.message.at),
  Provider: (i) => i.provider,
  From: (i) => i.message.from,
  To: (i) => i.message.to,
  "Text.wide": (i) => h("bdi", {}, i.message.text || mono(i.message.data)),
};

/** @param {Page} page @returns {View} */
export function unmatched(page) {
  const lists = [
    list(page, "receipts/unmatched", "Receipts that match no message", "Every receipt has found its message.", receiptColumns),
    list(page, "inbound/unclaimed", "Inbound messages that no account takes", "Every inbound message has found its account.", inboundColumns),
  ];
  return {
    load: () => Promise.all(lists.map((l) => l.load())),
    draw: () => [heading("Unmatched", "What carriers sent that had no taker, the oldest first."), lists.map((l) => l.draw())],
  };
}
