/** @import {Host, Page, View} from "../types.js" */
import { perform } from "../actions.js";
import { call, get } from "../api.js";
import { h } from "../dom.js";
import { count, nothing, relative } from "../format.js";
import { action, badge, empty, heading, mono, table } from "../parts.js";

/** @param {Page} page @returns {View} */
export function callbacks(page) {
  /** @type {{hosts: Host[]}} */
  let answer;

  const replay = (/** @type {Host} */ { account, origin }) =>
    perform(page, () => call("POST", "callbacks/replay", { account, origin }).then(() => `Trying ${origin} again now.`));

  const hosts = () => table(answer.hosts, (host) => `${host.account}/${host.origin}`, {
    "Host.name": (host) => mono(host.origin),
    Account: (host) => host.account,
    State: (host) => badge(host.tries > 0 || host.last_error ? "failing" : "sending"),
    "Last error.wide": (host) => host.last_error || nothing,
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
