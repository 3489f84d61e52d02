title: Baton JSON API
about: Send SMS messages, and read what became of them. An account sees only its own.
auth: basic

operations:
  POST /v1/messages:
    id: send
    does: Send a message; the answer comes once it is on disk
    headers: &key
      Idempotency-Key?: string For 24 hours, the same key with the same content gives the first answer again and sends nothing.
    body: Submission
    answers: {202: Accepted}
  POST /v1/messages/batch: {id: sendBatch, does: "Send up to 1,000 messages, of which each fails alone", headers: *key, body: Batch, answers: {200: BatchResults}}
  GET /v1/messages/{id}: {id: getMessage, does: Show a message and its history, answers: {200: Message}}
  DELETE /v1/messages/{id}: {id: cancelMessage, does: Cancel a message that is not yet sent, answers: {200: Message}}
  GET /v1/events:
    id: listEvents
    does: Read final states and inbound messages, oldest first
    query:
      after?: string An event's cursor, or the next of an earlier answer.
      limit?: integer 1 to 1,000; 100 by default.
    answers: {200: EventPage}
  GET /v1/balance: {id: getBalance, does: Show a prepaid account's credit, answers: {200: Balance}}
  POST /v1/ws/tickets: {id: issueTicket, does: Issue a ticket with which a browser opens one WebSocket, answers: {200: Ticket}}
  GET /v1/ws:
    id: openWebSocket
    does: Open a WebSocket, to submit messages and stream events
    query:
      ticket?: string In place of Basic authentication.
    answers: {101: ""}

schemas:
  Batch:
    messages: Submission[]
  BatchResults:
    results: Accepted|Problem[] One for each message, in order.
  EventPage:
    events: ReceiptEvent|InboundEvent[]
    next: string The cursor to go on from.
  ReceiptEvent:
    type: (receipt)
    event_id: uuid
    id: uuid The message's.
    at: time
    cursor state from to reference? reason? error_code?: string
    parts: integer
  Ticket:
    ticket: string
    expires_in: integer In seconds.
