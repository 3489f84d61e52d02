// A client of the STOMP subprotocol. It sends the job's messages, and acknowledges the events of all but the last,
// which must come again after it has reconnected.
const assert = require("node:assert");
const { Client } = require("@stomp/stompjs");
const WebSocket = require("ws");
const { job, report, atEnd } = require("./common.js");

let unacknowledged = job.messages.length;
let connections = 0;

const client = new Client({
  webSocketFactory: () => new WebSocket(`ws://${job.address}/v1/ws`, ["v10.stomp", "v11.stomp", "v12.stomp"]),
  connectHeaders: { login: job.account, passcode: job.password },
  heartbeatIncoming: 1000,
  heartbeatToleranceMultiplier: 30,
  heartbeatOutgoing: 1000,
  reconnectDelay: 10,
  splitLargeFrames: true,
  maxWebSocketChunkSize: 200,
  onConnect: () => {
    client.subscribe("/events/shop", onEvent, { ack: "client-individual" });
    if (++connections === 1) job.messages.forEach(send);
  },
  onHeartbeatReceived: () => {
    if (connections === 2 && unacknowledged === 0) refused();
  },
  onStompError: (frame) => {
    report({ kind: "error", id: frame.headers["receipt-id"], text: JSON.parse(frame.body).field });
    client.deactivate();
  },
});

/** @param {import("./common.js").Message} message @param {number} i */
function send(message, i) {
  const receipt = `send:${i}`;
  client.watchForReceipt(receipt, (frame) => report({ kind: "accepted", id: frame.headers.id, number: message.to }));
  const body = JSON.stringify(message);
  client.publish({ destination: "/messages", headers: { receipt }, ...(i % 2 ? { binaryBody: Buffer.from(body) } : { body }) });
}

/** @param {import("@stomp/stompjs").IMessage} message */
function onEvent(message) {
  const event = JSON.parse(message.body);
  assert.equal(event.event_id, message.headers["message-id"]);
  if (unacknowledged === 1 && connections === 1) {
    // A receipt for any frame that waits for the store says that the ACKs before it are saved.
    client.watchForReceipt("gone", () => client.forceDisconnect());
    client.unsubscribe(message.headers.subscription, { receipt: "gone" });
    return;
  }
  message.ack();
  unacknowledged--;
  report({ kind: "receipt", id: event.id, number: event.to, text: event.state, part: connections });
}

function refused() {
  unacknowledged = -1;
  client.publish({ destination: "/messages", headers: { receipt: "bad" }, body: '{"from":"Shop","text":"no recipient"}' });
}

client.activate();
atEnd(() => client.deactivate());
