/** @import {Page, Provider, Sample, Stats, View} from "../types.js" */
import { get } from "../api.js";
import { chart } from "../chart.js";
import { h } from "../dom.js";
import { compact, count, duration, ifKnown, percent, share, since } from "../format.js";
import { badge, card, gauge, heading, notice, table } from "../parts.js";
import { stateOf } from "./providers.js";

const minute = 60_000;
const spans = [1, 5, 15];
const smoothing = 5; // samples in a rate, which would otherwise jump with each message of a quiet gateway

/** @param {Sample[]} samples @param {"seconds" | "accepted" | "delivered" | "failed"} key */
const sum = (samples, key) => samples.reduce((total, sample) => total + sample[key], 0);

/** @param {Sample[]} samples */
const deliveryRate = (samples) => share(sum(samples, "delivered"), sum(samples, "failed"));

/** @param {string} label @param {string} value @param {string} unit @param {string[]} notes */
const tile = (label, value, unit, ...notes) =>
  h("div.card.tile", {}, h("span", {}, label), h("strong", {}, value, h("small", {}, unit)), h("p.faint", {}, notes.map((note) => h("span", {}, note))));

/** @param {Stats} stats @param {Sample[]} samples */
function tiles({ totals, backlog }, samples) {
  const recent = samples.slice(-smoothing), { pending = 0, routed = 0, deferred = 0 } = backlog;
  const timed = recent.findLast((s) => s.to_carrier_p50_ms);
  return h("div.tiles", {},
    tile("Throughput", ifKnown(sum(recent, "accepted") / sum(recent, "seconds"), compact), "a second", `${compact(totals.accepted)} accepted`, `${compact(totals.refused)} refused`),
    tile("Backlog", count(pending + routed + deferred), "waiting", `${compact(deferred)} due later`),
    tile("Time to carrier", ifKnown(timed?.to_carrier_p50_ms ?? NaN, duration), "median", `99% within ${ifKnown(timed?.to_carrier_p99_ms ?? NaN, duration)}`),
    tile("Delivered", ifKnown(share(totals.delivered, totals.failed), percent), "since start", `${compact(totals.delivered)} delivered`, `${compact(totals.failed)} failed`));
}

/** @param {Sample[]} samples @param {import("../chart.js").Axis} axis */
function charts(samples, axis) {
  const rate = (/** @type {"accepted" | "sent" | "failed"} */ key) => samples.map((s) => s[key] / s.seconds);
  const latency = (/** @type {"to_carrier" | "receipt"} */ to) => [
    { label: "Median", colour: "one", values: samples.map((s) => s[`${to}_p50_ms`] || NaN), filled: true },
    { label: "99th percentile", colour: "three", values: samples.map((s) => s[`${to}_p99_ms`] || NaN) },
  ];
  const rates = samples.map((_, i) => deliveryRate(samples.slice(Math.max(0, i + 1 - smoothing), i + 1)));
  return h("div.charts", {},
    chart("Messages a second", axis, [
      { label: "Accepted", colour: "one", values: rate("accepted"), filled: true },
      { label: "Sent", colour: "two", values: rate("sent") },
      { label: "Failed", colour: "bad", values: rate("failed") },
    ], compact, 4),
    chart("Backlog", axis, [{ label: "Waiting", colour: "one", values: samples.map((s) => s.backlog), filled: true }], compact, 4),
    chart("Delivery rate", axis, [{ label: "Delivered", colour: "two", values: rates, filled: true }], percent, 1),
    chart("Time to carrier", axis, latency("to_carrier"), duration, 4),
    chart("Time to receipt", axis, latency("receipt"), duration, 4));
}

/** @param {Provider[]} providers */
const carriers = (providers) =>
  card("Providers", h("a", { href: "#/providers" }, "Binds and pauses"), table(providers, (p) => p.name, {
    "Provider.name": (p) => p.name,
    "State.wraps": (p) => [badge(stateOf(p)), p.state !== "running" && h("p.note.alarm", {}, p.binds.find((b) => b.last_error)?.last_error)],
    "Queued.number": (p) => count(p.queued),
    "Parts sent.number": (p) => count(p.sent),
    "Parts failed.number": (p) => count(p.failed),
    "Delivered.number": (p) => gauge(share(p.delivered, p.undelivered)),
  }));

/** @param {Page} page @returns {View} */
export function overview(page) {
  /** @type {Stats} */ let stats;
  /** @type {Provider[]} */ let providers;
  /** @type {Sample[]} */ let samples = [];
  /** @type {number | null} */ let cursor = null;
  let span = 5;

  async function load() {
    const last = samples.at(-1), before = stats;
    [stats, { providers }] = await Promise.all([
      /** @type {Promise<Stats>} */ (get("stats" + (last ? "?after=" + encodeURIComponent(last.at) : ""))),
      /** @type {Promise<{providers: Provider[]}>} */ (get("providers")),
    ]);
    const same = before?.node === stats.node && before.started_at === stats.started_at; // a balancer may pick another node
    samples = within(Math.max(...spans), [...(same ? samples : []), ...stats.samples]);
  }

  /** @param {number} minutes @param {Sample[]} all */
  function within(minutes, all) {
    const from = Date.parse(all.at(-1)?.at ?? "") - minutes * minute;
    return all.filter((s) => Date.parse(s.at) >= from);
  }

  /** @param {number | null} time */
  function point(time) {
    if (time === cursor) return;
    cursor = time;
    page.redraw();
  }

  /** @param {number} minutes */
  const spanButton = (minutes) =>
    h("button", { "aria-pressed": String(minutes === span), onclick: () => ((span = minutes), page.redraw()) }, `${minutes} min`);

  function draw() {
    const shown = within(span, samples), times = shown.map((s) => Date.parse(s.at)), to = times.at(-1) ?? Date.now();
    const from = Math.min(times[0] ?? to, to - minute / 3); // a young gateway's few samples fill the width
    return [
      heading("Overview", [badge(stats.ready ? "ready" : "not_ready"), `Node ${stats.node}, up ${since(stats.started_at)}`],
        h("div.segments", { role: "group", "aria-label": "Time shown" }, spans.map(spanButton))),
      stats.problems.map((problem) => notice("bad", problem)),
      tiles(stats, samples), charts(shown, { times, from, to, cursor, point }), carriers(providers),
    ];
  }

  return { load, draw };
}
