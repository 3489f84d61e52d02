// Sends one message, follows it, and tells the page's server of each step. The server gives the next page.
import { Connection } from "./baton.js";

/** @param {{step: string, id?: string, detail?: string}} line */
const report = (line) => fetch("/report", { method: "POST", body: JSON.stringify(line) });

async function converse() {
  /** @type {{gateway: string, ticket: string}} */
  const { gateway, ticket } = await (await fetch("/ticket", { method: "POST" })).json();
  const baton = new Connection(gateway, ticket);
  if (await baton.opened) await follow(baton);
  await report({ step: "closed", detail: String(await baton.closed) });
}

/** @param {Connection} baton */
async function follow(baton) {
  /** @type {PromiseWithResolvers<import("./baton.js").BatonEvent>} */
  const first = Promise.withResolvers();
  await baton.subscribe(first.resolve);
  const accepted = await baton.submit({ from: "Shop", to: "+99900000101", text: "Κωδικός 4821 🙂" });
  await report({ step: "accepted", id: accepted.id, detail: accepted.encoding });
  const event = await first.promise;
  await report({ step: "event", id: event.id, detail: event.state });
}

converse().then(
  () => location.assign("/next"),
  (error) => report({ step: "failed", detail: String(error) }),
);
