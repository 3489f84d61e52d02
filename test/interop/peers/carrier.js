// The npm package smpp as a carrier. It fails numbers that end in 1, and sends the job's messages as if from handsets.
const smpp = require("smpp");
const { job, report, mustSucceed, atEnd } = require("./common");

let lastID = 0x10000;

const server = smpp.createServer((session) => {
  session.on("bind_transceiver", (pdu) => {
    session.send(pdu.response({ system_id: "node" }));
    job.messages.forEach((message, reference) => sendInbound(session, message, reference));
  });
  session.on("submit_sm", (pdu) => take(session, pdu));
  session.on("enquire_link", (pdu) => session.send(pdu.response()));
  session.on("unbind", (pdu) => session.send(pdu.response()));
});

/**
 * @param {smpp.Session} session
 * @param {smpp.PDU} pdu
 */
function take(session, pdu) {
  const id = (++lastID).toString(16);
  const { udh, message } = pdu.short_message;
  report({ kind: "submit", number: pdu.destination_addr, text: message, part: udh?.[0].at(-1) ?? 1 });
  session.send(pdu.response({ message_id: id }));
  const [stat, state] = pdu.destination_addr.endsWith("1") ? ["UNDELIV", 5] : ["DELIVRD", 2];
  const receipt = { esm_class: 0x04, short_message: `id:${id} stat:${stat}`, receipted_message_id: id, message_state: state };
  session.deliver_sm({ source_addr: pdu.destination_addr, destination_addr: pdu.source_addr, ...receipt }, mustSucceed);
}

/**
 * @param {smpp.Session} session
 * @param {import("./common").Message} message
 * @param {number} reference
 */
function sendInbound(session, { from, to, text }, reference) {
  const parts = text.match(/.{1,60}/gsu) ?? [];
  parts.forEach((message, i) => {
    const udh = Buffer.from(parts.length > 1 ? [5, 0, 3, reference, parts.length, i + 1] : []);
    session.deliver_sm({ source_addr: from, source_addr_ton: 1, destination_addr: to, short_message: { udh, message } }, mustSucceed);
  });
}

server.listen(0, "127.0.0.1", () => {
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  report({ kind: "listening", text: `127.0.0.1:${port}` });
});

atEnd(() => server.close());
