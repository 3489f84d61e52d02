/** @import {ClusterNode, Page, Socket, View} from "../types.js" */
import { confirm } from "../actions.js";
import { call, get } from "../api.js";
import { h } from "../dom.js";
import { count, nothing, plural, relative } from "../format.js";
import { action, badge, button, card, facts, heading, mono, table } from "../parts.js";

const queues = {
  pending: "Pending", deferred: "Scheduled or to retry", routed: "With a provider", gathering: "Awaiting parts", callback: "Callbacks",
  deliver: "For SMPP clients", parked: "Early receipts", unmatched: "Unmatched receipts", unclaimed: "Unclaimed inbound",
};

/** @param {ClusterNode[]} nodes */
const nodeTable = (nodes) => table(nodes, (n) => n.name, {
  "Node.name": (n) => [n.name, n.self && h("span.tag", {}, "this one")],
  State: (n) => badge(n.lease || n.self ? "online" : "gone"),
  Lease: (n) => (n.lease ? `Epoch ${n.lease.epoch}` : nothing),
  "Bind slots.wide": (n) => Object.entries(n.providers).map(([name, p]) => `${name}: ${p.slots}${p.bound ? "" : " (not bound)"}`).join(", ") || nothing,
  "In its queues.number": (n) => count(Object.values(n.backlog).reduce((a, b) => a + b, 0)),
});

/** @param {Socket[]} sockets */
const socketTable = (sockets) => table(sockets.toSorted((a, b) => b.queue.depth - a.queue.depth), (s) => s.peer, {
  "Account.name": (s) => s.account,
  Peer: (s) => mono(s.peer),
  Stream: (s) => badge(s.queue.paused ? "paused" : "open"),
  "Opened.number": (s) => relative(s.since),
  "Queue.number": (s) => `${count(s.queue.depth)} of ${count(s.queue.limit)}`,
  "Written.number": (s) => count(s.queue.written),
});

/** @param {Page} page */
const reload = (page) => confirm(page, {
  title: "Reload the configuration?", verb: "Reload",
  body: "This node reads its file again. Untouched binds stay up, and a file with an error changes nothing.",
}, async () => {
  const { need_restart } = /** @type {{need_restart: string[]}} */ (await call("POST", "reload"));
  return need_restart.length > 0 ? `Reloaded. These need a restart: ${need_restart.join(", ")}.` : "Reloaded the configuration.";
});

/** @param {Page} page @returns {View} */
export function nodes(page) {
  /** @type {{nodes: ClusterNode[], backlog: Record<string, number>}} */ let cluster;
  /** @type {{connections: Socket[]} | undefined} */ let sockets;
  let wanted = false; // there may be thousands, so they are listed on request and not polled

  async function load() {
    cluster = await get("cluster");
    if (wanted) [sockets, wanted] = [await get("websockets"), false];
  }

  const draw = () => [
    heading("Nodes", `${plural(cluster.nodes.length, "node")} on this store.`, action("Reload configuration", "of this node", () => reload(page))),
    h("div.card", {}, nodeTable(cluster.nodes)),
    card("Queues of all nodes", null, facts(Object.fromEntries(Object.entries(queues).map(([kind, label]) => [label, count(cluster.backlog[kind] ?? 0)])))),
    card("WebSocket connections", button(sockets ? "List again" : "List", () => ((wanted = true), page.refresh())),
      sockets?.connections.length ? socketTable(sockets.connections) : h("p.footnote", {}, sockets ? "None is open on this node." : "Those of this node, the fullest queue first.")),
  ];

  return { load, draw };
}
