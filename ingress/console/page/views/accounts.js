/** @import {Account, Lane, Page, Presence, View} from "../types.js" */
import { confirm, pauseButton } from "../actions.js";
import { call, get, newKey } from "../api.js";
import { h } from "../dom.js";
import { count, relative } from "../format.js";
import { action, badge, card, field, filter, heading, table } from "../parts.js";

/** One key serves the dialog's every try, so a lost answer cannot credit twice. @param {Page} page @param {Account} account */
function addCredit(page, { name, balance }) {
  const key = newKey();
  const body = h("div.body", {},
    h("p", {}, `The balance is ${balance}. A negative amount takes credit away.`),
    field("Amount", h("input", { name: "amount", required: true, autocomplete: "off", placeholder: "25.00" })));
  confirm(page, { title: `Add credit to ${name}`, body, verb: "Add credit" }, async ({ amount }) => {
    const after = /** @type {{balance: string}} */ (await call("POST", `accounts/${encodeURIComponent(name)}/credit`, { amount: amount.trim() }, key));
    return `The balance of ${name} is now ${after.balance}.`;
  });
}

/** @param {Page} page @param {Account[]} accounts @param {Map<string, Presence>} presence */
const accountTable = (page, accounts, presence) => table(accounts, (a) => a.name, {
  "Account.name": (a) => [a.name, a.tags.map((tag) => h("span.tag", {}, tag))],
  Presence: (a) => badge(presence.get(a.name)?.state ?? "offline"),
  "Connections.number": (a) => count(presence.get(a.name)?.connections ?? 0),
  "Last seen.number": (a) => relative(presence.get(a.name)?.last_seen),
  "Credit.number": (a) => a.prepaid && h(Number(a.balance) > 0 ? "strong" : "strong.alarm", {}, a.balance),
  "Action.action": (a) => a.prepaid && action("Add credit", "to " + a.name, () => addCredit(page, a)),
});

/** @param {Page} page @param {Lane[]} lanes */
const laneTable = (page, lanes) => table(lanes, (lane) => lane.name, {
  "Lane.name": (lane) => lane.name,
  State: (lane) => badge(lane.paused ? "paused" : "open"),
  "Action.action": (lane) => pauseButton(page, "lanes", lane),
});

/** @param {Page} page @returns {View} */
export function accounts(page) {
  /** @type {[{accounts: Account[]}, {accounts: Presence[]}, {lanes: Lane[]}]} */
  let answers;
  let sought = "";
  return {
    load: async () => (answers = /** @type {typeof answers} */ (await Promise.all([get("accounts"), get("presence"), get("lanes")]))),
    draw() {
      const [{ accounts }, presence, { lanes }] = answers;
      const shown = accounts.filter((a) => [a.name, ...a.tags].some((word) => word.toLowerCase().includes(sought)));
      return [
        heading("Accounts", "Who sends, their credit, and the lanes. Presence counts SMPP and WebSocket clients."),
        card("Accounts", filter("Filter by name or tag", (text) => ((sought = text), page.redraw())),
          accountTable(page, shown, new Map(presence.accounts.map((p) => [p.account, p])))),
        card("Lanes", null, laneTable(page, lanes)),
      ];
    },
  };
}
