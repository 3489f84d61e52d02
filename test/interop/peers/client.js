// The npm package smpp as a client. It picks each text's coding, and sends a long one in message_payload.
const smpp = require("smpp");
const { job, report, mustSucceed, atEnd } = require("./common");

const session = smpp.connect(`smpp://${job.address}`, () => {
  session.bind_transceiver({ system_id: job.account, password: job.password }, (answer) => {
    mustSucceed(answer);
    job.messages.forEach(submit);
  });
});

/** @param {import("./common").Message} message */
function submit({ from, to, text }) {
  const content = text.length > 70 ? { message_payload: text } : { short_message: text };
  const fields = { source_addr: from, destination_addr: to, dest_addr_ton: 1, registered_delivery: 1, ...content };
  session.submit_sm(fields, (answer) => {
    mustSucceed(answer);
    report({ kind: "accepted", id: answer.message_id, number: to });
  });
}

session.on("deliver_sm", (pdu) => {
  session.send(pdu.response());
  const kind = pdu.esm_class & 0x04 ? "receipt" : "inbound";
  report({ kind, id: pdu.receipted_message_id, number: pdu.source_addr, text: pdu.short_message.message });
});

atEnd(() =>
  session.unbind((answer) => {
    mustSucceed(answer);
    session.close();
  }),
);
