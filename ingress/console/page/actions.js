// Asking before a change, making it, and saying how it went.
/** @import {Child} from "./dom.js" */
/** @import {Page} from "./types.js" */
import { call, explain } from "./api.js";
import { h, patch, submitted } from "./dom.js";
import { action, button, notice } from "./parts.js";

const toastLife = 6000;

/** @param {string} text @param {"good" | "bad"} [tone] */
export function toast(text, tone = "good") {
  const note = h("p.toast." + tone, {}, text);
  document.getElementById("toasts")?.append(note);
  setTimeout(() => note.remove(), toastLife);
}

/** @typedef {(fields: Record<string, string>) => Promise<string>} Change returns what to tell the operator */

/** @param {Page} page @param {Change} change */
export async function perform(page, change) {
  await change({}).then(toast, (error) => toast(explain(error), "bad"));
  await page.refresh();
}

/**
 * Makes a change once it is confirmed. A refusal is shown in the dialog, which stays open for another try.
 * @param {Page} page @param {{title: string, body: Child, verb: string}} question @param {Change} change
 */
export function confirm(page, { title, body, verb }, change) {
  const dialog = /** @type {HTMLDialogElement} */ (h("dialog", { "aria-label": title, onclose: () => dialog.remove() }));
  /** @returns {void} */
  const draw = (busy = false, failure = "") =>
    patch(dialog, h("form", { onsubmit: submitted((fields) => busy || attempt(fields)) },
      h("h2", {}, title), h("div.body", {}, body instanceof Node ? body.cloneNode(true) : body), failure && notice("bad", failure),
      h("div.tools", {}, button("Back", () => dialog.close()), h("button.primary", { "aria-disabled": String(busy) }, verb))));
  const attempt = async (/** @type {Record<string, string>} */ fields) => {
    draw(true);
    try {
      toast(await change(fields));
    } catch (error) {
      return draw(false, explain(error));
    }
    dialog.close();
    await page.refresh();
  };
  draw();
  document.body.append(dialog);
  dialog.showModal();
}

const pauseEffects = {
  providers: "Its binds stay up for receipts. Its messages go to the next provider of their route, or wait.",
  lanes: "New messages on this lane are refused. Those already accepted are still sent.",
};

/** @param {Page} page @param {"providers" | "lanes"} kind @param {{name: string, paused: boolean}} subject */
export function pauseButton(page, kind, { name, paused }) {
  const change = async () => {
    await call("POST", `${kind}/${encodeURIComponent(name)}/${paused ? "resume" : "pause"}`);
    return `${paused ? "Resumed" : "Paused"} ${name}.`;
  };
  return paused
    ? action("Resume", name, () => perform(page, change))
    : action("Pause", name, () => confirm(page, { title: `Pause ${name}?`, body: pauseEffects[kind], verb: "Pause" }, change));
}
