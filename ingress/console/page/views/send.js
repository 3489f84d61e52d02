/** @import {Account, Explanation, Lane, Page, Routing, View} from "../types.js" */
import { call, explain, get, newKey } from "../api.js";
import { fieldsOf, h, submitted } from "../dom.js";
import { percent, plural, words } from "../format.js";
import { badge, card, empty, facts, faint, field, heading, notice, writing } from "../parts.js";

const typingPause = 200;

// Parts do not depend on the addresses, so these stand in for them until they are typed.
const standIns = { from: "Baton", to: "+99900000001" };

/** @param {Routing} routing */
function routeSteps({ rule, name, strategy = "", providers = [], misses = [], more_misses }) {
  const label = (/** @type {number} */ index, /** @type {string=} */ title) => (title ? `Route “${title}”` : `routes[${index}]`);
  return h("ol.timeline", {},
    misses.map((miss) => h("li", {}, faint(`${label(miss.rule, miss.name)} does not match on ${miss.condition}`), miss.error && h("p", {}, miss.error))),
    !!more_misses && h("li", {}, faint(`${plural(more_misses, "other route")} with no match`)),
    rule !== undefined && h("li.good", {}, h("strong", {}, `${label(rule, name)} matches`), h("p", {}, "Strategy: " + strategy)),
    providers.map((p, i) => h(p.skipped ? "li.wary" : "li.busy", {},
      h("strong", {}, `${p.skipped ? "Skipped" : i === 0 ? "First" : "Then"} ${p.provider}`),
      h("p", {}, [`Trust ${percent(p.trust)}`, p.cost && `cost ${p.cost}`, p.weight !== undefined && `weight ${p.weight}`, p.skipped && "below min_trust"].filter(Boolean).join(", ")))));
}

/** @param {Explanation} e */
const decision = (e) => [
  e.refusal && notice("bad", (e.refusal.step ? `At the step ${words(e.refusal.step)}: ` : "") + e.refusal.detail),
  facts({
    From: e.from, To: e.to, Country: e.country, Lane: `${e.lane}, priority ${e.priority}`,
    "Price of a part": Number(e.price) > 0 && e.price, "Taken from credit": Number(e.charge) > 0 && e.charge,
  }),
  e.routing && routeSteps(e.routing),
];

/** @param {Page} page @returns {View} */
export function send(page) {
  /** @type {[{accounts: Account[]}, {lanes: Lane[]}]} */ let choices;
  /** @type {Record<string, string>} */ let draft = {};
  /** @type {Explanation | null} */ let explanation = null;
  /** @type {ReturnType<typeof setTimeout>} */ let timer;
  let key = newKey(), objection = "", failure = "", busy = false;

  /** @param {Event} event */
  function typed(event) {
    [draft, key, failure] = [fieldsOf(event), newKey(), ""];
    clearTimeout(timer);
    timer = setTimeout(preview, typingPause);
  }

  /** The gateway counts the parts, since the count depends on the account. */
  async function preview() {
    const asked = draft, { account, ...message } = asked;
    if (!message.to) Object.assign(message, standIns);
    const answer = asked.text || asked.to ? await call("POST", "route", { account, message: { ...message, text: message.text || " " } }).catch(explain) : null;
    if (asked !== draft) return;
    [explanation, objection] = typeof answer === "string" ? [null, answer] : [/** @type {Explanation | null} */ (answer), ""];
    page.redraw();
  }

  /** @param {Record<string, string>} fields */
  async function submit({ account, ...message }) {
    if (busy) return;
    busy = true;
    try {
      const { id } = /** @type {{id: string}} */ (await call("POST", "messages", { account, message }, key));
      location.hash = "#/messages/" + id;
    } catch (error) {
      [failure, busy] = [explain(error), false];
      page.redraw();
    }
  }

  function size() {
    const characters = plural([...(draft.text ?? "")].length, "character");
    return draft.text && explanation ? `${characters} · ${explanation.encoding.toUpperCase()} · ${plural(explanation.parts, "part")}` : characters;
  }

  function form() {
    const [{ accounts }, { lanes }] = choices, option = (/** @type {{name: string}} */ { name }) => h("option", { value: name }, name);
    return h("form.compose", { oninput: typed, onsubmit: submitted(submit), autocomplete: "off" },
      field("Account", h("select", { name: "account" }, accounts.map(option))),
      field("Lane", h("select", { name: "lane" }, h("option", { value: "" }, "Automatic"), lanes.map(option))),
      field("From", h("input", { name: "from", placeholder: "The default" })),
      field("To", h("input", { name: "to", type: "tel", required: true, placeholder: standIns.to })),
      field("Text", h("textarea", { name: "text", rows: 6, required: true, dir: "auto" })),
      field("Reference", h("input", { name: "reference", placeholder: "Optional" })),
      failure && notice("bad", failure),
      h("footer", {}, h("output", {}, size()), h("button.primary", writing(), "Send")));
  }

  function route() {
    if (objection) return card("Route", null, notice("wary", objection));
    if (explanation && draft.to) return card("Route", badge(explanation.admitted ? "admitted" : "refused"), decision(explanation));
    return card("Route", null, empty("send", "Type a recipient", "What the gate and the router would do appears here, before anything is sent."));
  }

  return {
    load: async () => (choices ??= /** @type {typeof choices} */ (await Promise.all([get("accounts"), get("lanes")]))),
    draw: () => [
      heading("Send", "A real message in an account's name, through the same gate as any other."),
      h("div.columns", {}, card("Message", null, form()), route()),
    ],
    settled: () => true,
  };
}
