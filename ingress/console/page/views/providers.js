/** @import {Page, Provider, Score, View} from "../types.js" */
import { pauseButton } from "../actions.js";
import { get } from "../api.js";
import { h } from "../dom.js";
import { count, duration, nothing, share, since } from "../format.js";
import { badge, card, facts, faint, gauge, heading, mono, table } from "../parts.js";

/** @param {Provider} provider */
export const stateOf = (provider) => (provider.paused ? "paused" : provider.state);

/** @param {Page} page @param {Provider} p */
const providerCard = (page, p) =>
  h("section.card.provider", { "data-key": p.name },
    h("header", {}, h("h2", {}, p.name), badge(stateOf(p)), p.online_since && faint("up " + since(p.online_since)),
      h("div.tools", {}, pauseButton(page, "providers", p))),
    facts({
      Delivered: gauge(share(p.delivered, p.undelivered)), Queued: count(p.queued), "Parts sent": count(p.sent), "Parts failed": count(p.failed),
      Receipts: count(p.receipts), Inbound: count(p.inbound), Limit: p.tps ? `${count(p.tps)}/s` : "None",
    }),
    p.binds.length > 0 && h("ul.binds", { "aria-label": "Binds" }, p.binds.map((bind) =>
      h("li", { "data-key": bind.name }, mono(bind.name), badge(bind.state), bind.last_error && faint("Last error: " + bind.last_error)))));

/** @param {Score[]} scores */
const trust = (scores) =>
  card("Trust", faint("The least trusted first"), table(scores.toSorted((a, b) => a.trust - b.trust), (s) => `${s.provider}/${s.country}`, {
    "Provider.name": (s) => s.provider,
    Country: (s) => s.country || nothing,
    "Successes.number": (s) => count(s.successes),
    "Faults.number": (s) => count(s.faults),
    "Time to receipt.number": (s) => (s.receipt_latency_ms ? duration(s.receipt_latency_ms) : nothing),
    "Trust.number": (s) => gauge(s.trust),
  }));

/** @param {Page} page @returns {View} */
export function providers(page) {
  /** @type {[{providers: Provider[]}, {scores: Score[]}]} */
  let answers;
  return {
    load: async () => (answers = /** @type {typeof answers} */ (await Promise.all([get("providers"), get("trust")]))),
    draw() {
      const [{ providers }, { scores }] = answers;
      return [
        heading("Providers", "The carriers and their binds, as this node has seen them since it started."),
        providers.map((p) => providerCard(page, p)),
        scores.length > 0 && trust(scores),
      ];
    },
  };
}
