// Numbers and times, as people read them.

export const nothing = "–";

export const count = new Intl.NumberFormat("en").format;
export const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 }).format;
export const percent = new Intl.NumberFormat("en", { style: "percent", maximumFractionDigits: 1 }).format;

/** @param {number} n @param {string} noun */
export const plural = (n, noun) => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;

/** @param {string} name such as no_such_id */
export const words = (name) => name.replaceAll("_", " ");

/** @type {[string, number][]} */
const units = [["d", 86_400_000], ["h", 3_600_000], ["min", 60_000], ["s", 1000]];

/** @param {number} ms @returns {[string, number]} */
const unitFor = (ms) => units.find(([, size]) => ms >= size) ?? ["ms", 1];

/** @param {number} ms */
export function duration(ms) {
  const [unit, size] = unitFor(ms);
  return `${Number((ms / size).toFixed(ms < 10 * size ? 1 : 0))} ${unit}`;
}

/** In whole units, and at least a second. @param {number} ms */
function roughly(ms) {
  const [unit, size] = unitFor(Math.max(ms, 1000));
  return `${Math.max(1, Math.floor(ms / size))} ${unit}`;
}

/** @param {string} time */
export const since = (time) => roughly(Date.now() - Date.parse(time));

/** @param {string | null | undefined} time */
export function relative(time) {
  if (!time) return nothing;
  const ahead = Date.parse(time) - Date.now();
  if (Math.abs(ahead) < 1000) return "now";
  return ahead > 0 ? "in " + roughly(ahead) : roughly(-ahead) + " ago";
}

const timeOfDay = /** @type {const} */ ({ hour: "2-digit", minute: "2-digit", second: "2-digit", hourCycle: "h23" });
export const clock = new Intl.DateTimeFormat("en", timeOfDay).format;
const dated = new Intl.DateTimeFormat("en", { month: "short", day: "numeric", ...timeOfDay });

/** @param {string} time */
export const moment = (time) => dated.format(Date.parse(time));

/** The share delivered, or NaN while nothing has ended. @param {number} delivered @param {number} failed */
export const share = (delivered, failed) => delivered / (delivered + failed);

/** @param {number} value @param {(value: number) => string} format */
export const ifKnown = (value, format) => (Number.isFinite(value) ? format(value) : nothing);
