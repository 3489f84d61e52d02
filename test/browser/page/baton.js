// A browser's client for Baton's WebSocket API. The page never has the account's password: its own server
// asks Baton for a ticket (POST /v1/ws/tickets), and hands that over.

/** @typedef {{from?: string, to: string, text: string, reference?: string}} Message */
/** @typedef {{id: string, state: string, parts: number, encoding: string}} Accepted */
/** @typedef {{type: "receipt" | "inbound", event_id: string, cursor: string, from: string, to: string, id?: string, state?: string, text?: string}} BatonEvent */
/** @typedef {{type: string, id?: string, payload?: unknown}} Frame */

export class Connection {
  #socket;
  #lastID = 0;
  /** @type {Map<string, {resolve: (payload: unknown) => void, reject: (why: Error) => void}>} */
  #waiting = new Map();
  /** @type {(event: BatonEvent) => void} */
  #onEvent = () => {};

  /**
   * @param {string} gateway such as "wss://sms.example.com"
   * @param {string} ticket good for one connection
   */
  constructor(gateway, ticket) {
    const socket = new WebSocket(`${gateway}/v1/ws?ticket=${encodeURIComponent(ticket)}`, "baton.v1.json");
    this.#socket = socket;
    socket.addEventListener("message", ({ data }) => this.#receive(JSON.parse(data)));

    /** @type {Promise<number>} The close code. A refused handshake is 1006: browsers do not say why. */
    this.closed = new Promise((resolve) => socket.addEventListener("close", ({ code }) => resolve(code)));
    this.closed.then((code) => this.#waiting.forEach(({ reject }) => reject(new Error(`closed with ${code}`))));

    /** @type {Promise<boolean>} Whether the gateway let us in. */
    this.opened = new Promise((resolve) => {
      socket.addEventListener("open", () => resolve(true));
      socket.addEventListener("close", () => resolve(false));
    });
  }

  /**
   * If the connection closes before the answer, the message may have been accepted.
   * @param {Message} message
   */
  submit(message) {
    return /** @type {Promise<Accepted>} */ (this.#ask("submit", message));
  }

  /**
   * @param {(event: BatonEvent) => void} onEvent
   * @param {string} [after] the cursor of the last event handled, to resume without a gap
   */
  async subscribe(onEvent, after) {
    this.#onEvent = onEvent;
    await this.#ask("subscribe", { after });
  }

  /**
   * @param {string} type
   * @param {object} payload
   * @returns {Promise<unknown>}
   */
  #ask(type, payload) {
    return new Promise((resolve, reject) => {
      if (this.#socket.readyState !== WebSocket.OPEN) throw new Error("not connected");
      const id = String(++this.#lastID);
      this.#waiting.set(id, { resolve, reject });
      this.#socket.send(JSON.stringify({ type, id, payload }));
    });
  }

  /** @param {Frame} frame */
  #receive({ type, id = "", payload }) {
    if (type === "event") return this.#onEvent(/** @type {BatonEvent} */ (payload));
    const asker = this.#waiting.get(id);
    this.#waiting.delete(id);
    if (type === "refused" || type === "error") asker?.reject(new Error(JSON.stringify(payload), { cause: payload }));
    else asker?.resolve(payload);
  }
}
