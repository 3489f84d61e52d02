// The admin API's documents, as far as the console reads them. Amounts are exact decimals in strings.

/**
 * @typedef {object} View one screen, from when it is opened until it is left
 * @property {() => Promise<unknown>} load fetches what it shows
 * @property {() => import("./dom.js").Child} draw
 * @property {() => boolean} [settled] whether there is nothing to poll for
 *
 * @typedef {object} Page what the shell gives a view
 * @property {string} argument the rest of the address, such as a message's id
 * @property {() => void} redraw
 * @property {() => Promise<void>} refresh loads and draws at once
 *
 * @typedef {{name: string, scope: "full" | "read" | "metrics"}} Operator
 * @typedef {{code: string, detail: string, step?: string, field?: string}} Problem
 *
 * @typedef {{at: string, seconds: number, accepted: number, sent: number, delivered: number, failed: number, backlog: number,
 *   to_carrier_p50_ms?: number, to_carrier_p99_ms?: number, receipt_p50_ms?: number, receipt_p99_ms?: number}} Sample
 * @typedef {{node: string, version: string, started_at: string, ready: boolean, problems: string[],
 *   totals: Record<"accepted" | "refused" | "sent" | "delivered" | "failed" | "inbound", number>,
 *   backlog: Record<string, number>, samples: Sample[]}} Stats
 *
 * @typedef {{name: string, state: string, last_error?: string}} Bind
 * @typedef {{name: string, state: string, paused: boolean, tps: number, queued: number, online_since?: string | null, sent: number,
 *   failed: number, receipts: number, inbound: number, delivered: number, undelivered: number, binds: Bind[]}} Provider
 * @typedef {{provider: string, country: string, trust: number, receipt_latency_ms: number, successes: number, faults: number}} Score
 *
 * @typedef {{path: string, kind: string, state: string, restarts: number, last_failure: string, mailbox: number, holding: number,
 *   children: Actor[], more_children?: number}} Actor
 *
 * @typedef {{provider: string, outcome: string, at: string, error_code?: string, carrier_ids?: string[], receipt?: string}} Attempt
 * @typedef {{id: string, account: string, state: string, final: boolean, from: string, to: string, text?: string, data?: string,
 *   parts: number, encoding: string, reference?: string, lane: string, priority: number, country?: string, price?: string,
 *   cost?: string, charged?: string, refunded?: boolean, superseded_by?: string, reason?: string, error_code?: string,
 *   accepted_at: string, send_at?: string, expires_at: string, history: {at: string, state: string, reason?: string}[],
 *   attempts: Attempt[]}} Message
 *
 * @typedef {{rule?: number, name?: string, strategy?: string, more_misses?: number,
 *   providers?: (Score & {weight?: number, cost?: string, skipped: boolean})[],
 *   misses?: {rule: number, name?: string, condition: string, error?: string}[]}} Routing
 * @typedef {{admitted: boolean, refusal?: Problem, lane: string, priority: number, from: string, to: string, country?: string,
 *   encoding: string, parts: number, price: string, charge: string, routing?: Routing}} Explanation
 *
 * @typedef {{name: string, tags: string[], opt_out: boolean, prepaid: boolean, balance?: string}} Account
 * @typedef {{account: string, state: string, connections: number, last_seen: string | null}} Presence
 * @typedef {{name: string, paused: boolean}} Lane
 * @typedef {{account: string, origin: string, waiting: number, oldest?: string, tries: number, next_try?: string, last_error?: string}} Host
 * @typedef {{at: string, reason: string, provider: string, carrier_id: string, to: string, state: string, raw: string}} Receipt
 * @typedef {{provider: string, message: {at: string, from: string, to: string, text?: string, data?: string}}} Inbound
 * @typedef {{name: string, self: boolean, lease: {epoch: number, since: string, seconds_left: number} | null,
 *   providers: Record<string, {slots: number, bound: boolean}>, backlog: Record<string, number>}} ClusterNode
 * @typedef {{account: string, peer: string, protocol: string, since: string,
 *   queue: {depth: number, limit: number, peak: number, written: number, paused: boolean}}} Socket
 */

export {};
