/** @import {Host, Page, View} from "../types.js" */
import { perform } from "../actions.js";
import { call, get } from "../api.js";
import { h } from "../dom.js";
import { count, relative } from "../format.js";
import { action, empty, heading, mono, table } from "../parts.js";

/** @param {Page} page @returns {View} */
export function callbacks(page) {
  /** @type {{hosts: Host[]}} */
  let answer;

  const replay = (/** @type {Host} */ { account, origin }) =>
    perform(page, () => call("POST", "callbacks/replay", { account, origin }).then(() => `Trying ${origin} again now.`));

  const hosts = () => table(answer.hosts, (host) => `${host.account}/${host.origin}`, {
    "Host.wide": (host) => [mono(host.origin), h("p.note.alarm", {}, host.last_error)],
    Account: (host) => host.account,
    "Waiting.number": (host) => count(host.waiting),
    "Tries.number": (host) => count(host.tries),
    "Oldest.number": (host) => relative(host.oldest),
    "Next try.number": (host) => relative(host.next_try),
    "Action.action": (host) => action("Replay", host.origin, () => replay(host)),
  });

  return {
    load: async () => (answer = await get("callbacks")),
    draw: () => [
      heading("Callbacks", "Hosts that have not taken their notices. Replay tries them now, without waiting out the back-off."),
      h("div.card", {}, answer.hosts.length > 0 ? hosts() : empty("check", "No callback is failing", "Every host has taken what was sent to it.")),
    ],
  };
}
