// Line charts. The plot stretches to its box, and the labels are text beside it, so nothing is measured.
import { h } from "./dom.js";
import { clock, ifKnown } from "./format.js";
import { card } from "./parts.js";

const size = 1000; // of the plot, in its own units
const steps = 4;

/** @typedef {{label: string, colour: string, values: number[], filled?: boolean}} Series NaN is a gap */
/** @typedef {{times: number[], from: number, to: number, cursor: number | null, point: (time: number | null) => void}} Axis shared by charts */

/** The least round number that is no lower, and whose quarters are round too. @param {number} highest */
function ceiling(highest) {
  const magnitude = 10 ** Math.floor(Math.log10(highest / steps));
  return steps * magnitude * ([1, 2, 3, 5].find((n) => n * magnitude * steps >= highest) ?? 10);
}

/** The runs of values between gaps, as points. @param {number[]} xs @param {number[]} values @param {number} top */
function runs(xs, values, top) {
  /** @type {[number, number][][]} */
  const all = [[]];
  values.forEach((value, i) => (Number.isFinite(value) ? all[all.length - 1].push([xs[i], Math.round(size * (1 - value / top))]) : all.push([])));
  return all.filter((run) => run.length > 0);
}

/** @param {Series} series @param {number[]} xs @param {number} top */
function trace({ colour, values, filled }, xs, top) {
  const lines = runs(xs, values, top);
  return [
    filled && h("path.area." + colour, { d: lines.map((run) => `M${run[0][0]},${size} ${run.join(" ")}V${size}z`).join("") }),
    h("path.trace." + colour, { d: lines.map((run) => `M${run.join(" ")}h0`).join("") }),
  ];
}

/** @param {Axis} axis @param {number} shown the index whose values the legend has */
function controls({ times, from, to, point }, shown) {
  return {
    onpointermove(/** @type {PointerEvent} */ event) {
      const box = /** @type {Element} */ (event.currentTarget).getBoundingClientRect();
      const time = from + ((to - from) * (event.clientX - box.left)) / box.width;
      point(times.find((t) => t >= time) ?? null);
    },
    onkeydown(/** @type {KeyboardEvent} */ event) {
      const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
      if (step) point(times[Math.max(0, shown + step)] ?? null);
    },
    onpointerleave: () => point(null),
    onblur: () => point(null),
  };
}

/** @param {string} title @param {Axis} axis @param {Series[]} series @param {(value: number) => string} format @param {number} least the lowest top */
export function chart(title, axis, series, format, least) {
  const { times, from, to, cursor } = axis;
  const top = least === 1 ? 1 : ceiling(Math.max(least, ...series.flatMap((s) => s.values.filter(Number.isFinite))));
  const xs = times.map((time) => Math.round((size * (time - from)) / (to - from)));
  const pointed = times.indexOf(cursor ?? NaN), shown = pointed < 0 ? times.length - 1 : pointed;
  const levels = Array.from({ length: steps + 1 }, (_, i) => i / steps);
  const legend = series.map((s) => h("span.key." + s.colour, {}, s.label, h("b", {}, ifKnown(s.values[shown], format))));
  const plot = h("svg.plot", {
    viewBox: `0 0 ${size} ${size}`, preserveAspectRatio: "none", tabindex: 0, role: "img",
    "aria-label": `${title}. The arrow keys move through time.`, ...controls(axis, shown),
  },
    levels.map((level) => h("line.rule", { x2: size, y1: size * level, y2: size * level })),
    series.toReversed().map((s) => trace(s, xs, top)),
    pointed >= 0 && h("line.cursor", { x1: xs[pointed], x2: xs[pointed], y2: size }));
  return card(title, pointed >= 0 && h("span.faint", {}, clock(times[pointed])),
    h("div.legend", {}, legend),
    h("div.chart", {},
      h("div.levels", { "aria-hidden": "true" }, levels.map((level) => h("span", {}, level < 1 ? format(top * (1 - level)) : 0))),
      plot,
      h("div.times", { "aria-hidden": "true" }, [from, (from + to) / 2, to].map((time) => h("span", {}, clock(time))))));
}
