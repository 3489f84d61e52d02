/** @import {Attempt, Message, Page, View} from "../types.js" */
/** @import {Child} from "../dom.js" */
import { confirm } from "../actions.js";
import { call, get, Refusal } from "../api.js";
import { h } from "../dom.js";
import { duration, moment, plural, words } from "../format.js";
import { action, badge, card, empty, facts, faint, heading, mono, toneOf } from "../parts.js";

/** @typedef {{at: string, rank: number, tone: string, title: string, details: Child[]}} Step rank orders steps of one instant */

/** @type {Record<string, string>} */
const titles = { queued: "Accepted and stored", sent: "Taken by the carrier", delivered: "Delivered", unknown: "Ended with no known outcome" };

/** @param {Attempt} a @returns {Step} */
function attemptStep(a) {
  const delegated = a.outcome === "delegated", ids = a.carrier_ids?.filter(Boolean) ?? [];
  return {
    at: a.at, rank: 1, tone: delegated ? "wary" : "busy", title: delegated ? `Tried at ${a.provider}, and handed on` : `Routed to ${a.provider}`,
    details: [delegated && a.error_code && ["Error ", mono(a.error_code)], ids.length > 0 && ["Carrier id ", mono(ids.join(", "))]],
  };
}

/** @param {Message} m @returns {Step[]} */
function historySteps(m) {
  const receipt = m.attempts.at(-1)?.receipt;
  return m.history.map(({ at, state, reason }, i) => ({
    at, rank: i === 0 ? 0 : 2, tone: toneOf(state), title: titles[state] ?? state[0].toUpperCase() + words(state.slice(1)),
    details: [reason && "Reason: " + words(reason), ...(i === m.history.length - 1 ? [m.error_code && ["Error code ", mono(m.error_code)], receipt && h("code", {}, receipt)] : [])],
  }));
}

/** @param {Message} m */
function timeline(m) {
  const steps = [...historySteps(m), ...m.attempts.map(attemptStep)].sort((a, b) => Date.parse(a.at) - Date.parse(b.at) || a.rank - b.rank);
  const awaited = m.state === "sent" ? "a receipt" : m.send_at && Date.parse(m.send_at) > Date.now() ? "its time, " + moment(m.send_at) : "a carrier";
  return h("ol.timeline", {},
    steps.map(({ at, tone, title, details }, i) => h("li." + tone, {},
      h("strong", {}, title),
      h("time", { datetime: at, title: at }, i === 0 ? moment(at) : "+" + duration(Math.max(0, Date.parse(at) - Date.parse(m.accepted_at)))),
      details.map((detail) => detail && h("p", {}, detail)))),
    !m.final && h("li.awaited", {}, faint("Waiting for " + awaited)));
}

/** @param {Message} m */
const particulars = (m) => [
  m.text || m.data ? h("p.bubble", { dir: "auto" }, m.text || mono(m.data)) : h("p.footnote", {}, "The text is not kept after the final state, unless retention.keep_text is set."),
  facts({
    From: m.from, To: m.to, Country: m.country, Account: m.account, Lane: `${m.lane}, priority ${m.priority}`,
    Size: `${plural(m.parts, "part")}, ${m.encoding.toUpperCase()}`, Reference: m.reference,
    "Price of a part": m.price, "Cost of a part": m.cost, Charged: m.charged && m.charged + (m.refunded ? ", refunded" : ""),
    Scheduled: m.send_at && moment(m.send_at), "Valid until": moment(m.expires_at),
    "Superseded by": m.superseded_by && h("a", { href: "#/messages/" + m.superseded_by }, m.superseded_by),
  }),
];

/** @param {Page} page @returns {View} */
export function message(page) {
  const path = "messages/" + encodeURIComponent(page.argument);
  /** @type {Message | null} */
  let m = null;

  async function load() {
    try {
      m = await get(path);
    } catch (error) {
      if (!(error instanceof Refusal && error.status === 404)) throw error;
      m = null;
    }
  }

  const cancel = () =>
    confirm(page, { title: "Cancel this message?", body: "It will not be sent, and its account is told so.", verb: "Cancel the message" },
      () => call("DELETE", path).then(() => "Cancelled the message."));

  const draw = () => m
    ? [
      heading("Message to " + m.to, [badge(m.state), mono(m.id)], !m.final && m.state !== "sent" && action("Cancel", "this message", cancel)),
      h("div.columns", {}, card("Timeline", null, timeline(m)), card("Message", null, particulars(m))),
    ]
    : [heading("Message", mono(page.argument)), h("div.card", {}, empty("search", "There is no such message", "A finished message is kept only for retention.messages."))];

  return { load, draw, settled: () => m?.final ?? true };
}
