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

/** @param {number} ms */
export function duration(ms) {
  const [unit, size] = units.find(([, size]) => ms >= size) ?? ["ms", 1];
  return `${Number((ms / size).toFixed(ms < 10 * size ? 1 : 0))} ${unit}`;
}

/** @param {string} time */
export const since = (time) => duration(Math.max(1000, Math.round((Date.now() - Date.parse(time)) / 1000) * 1000));

/** @param {string | null | undefined} time */
export function relative(time) {
  if (!time) return nothing;
  const seconds = Math.round((Date.parse(time) - Date.now()) / 1000);
  if (seconds === 0) return "now";
  return seconds > 0 ? "in " + duration(seconds * 1000) : duration(-seconds * 1000) + " ago";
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
