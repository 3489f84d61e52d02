# What both listeners have.
#
# A field is "NAME...: TYPE meaning", and a name that ends in ? may be absent. "extends" adds another schema's fields.
# A type is a schema's name, one of fields.go's simple types, (one,of,these), A|B, T[] for an array, or T{} for a map.
# A body is a type, for JSON, or any number of MEDIA/TYPE=TYPE.

operations:
  GET /healthz: {id: alive, does: Answer while the process serves requests, open: true, answers: {200: Health}}
  HEAD /healthz: {id: aliveHead, does: Answer while the process serves requests, open: true, answers: {200: ""}}
  GET /readyz: {id: ready, does: "Answer 200 if the gateway is ready, or 503 with the reasons", open: true, answers: {200: Health}}
  HEAD /readyz: {id: readyHead, does: "Answer 200 if the gateway is ready, or 503", open: true, answers: {200: ""}}
  GET /openapi.json: {id: describe, does: Give this document, open: true, answers: {200: object}}

schemas:
  Health:
    status: (alive,ready)
  Problem:
    title: string
    status: integer
    code: string The stable name of the problem, such as invalid, rate_limited or no_credit.
    step?: string The step of the gate that refused the message.
    field?: string What is wrong in the request, such as tlvs.0.tag.
    detail: string For people.
    retry_after?: integer In seconds.
  Submission:
    from?: string A number, or a name of up to 11 ASCII characters. Required unless the account has a default_sender.
    to: string 1 to 20 digits, with or without a plus.
    text?: string Required unless there is data or udh. It is split if it is long.
    data?: hex Binary user data, in place of text.
    udh?: hex A user data header, with its length octet.
    encoding?: (ucs2) Send the text as UCS-2 even if it fits GSM.
    flash?: boolean Class 0, which a handset shows at once.
    class?: integer 0 to 3.
    tlvs?: TLV[] SMPP optional parameters, up to 32.
    callback_url?: string Where the final state is POSTed.
    reference?: string Your own label, of up to 256 bytes.
    lane?: string In place of the account's.
    replace_key?: string Supersedes the unsent message to this recipient that has the same key.
    priority?: integer 0 to 3, which goes first.
    validity?: string A duration such as 10m or 48h.
    send_at?: time The message is held until then.
  TLV:
    tag: integer 1 to 65535.
    value: hex
  Accepted:
    id: uuid
    state: (queued)
    parts: integer
    encoding: (gsm,ucs2,binary)
  Message:
    id: uuid
    state: string Such as queued, sent, delivered, undelivered or expired.
    final: boolean Whether the state will change no more.
    from to lane: string
    text?: string Removed at the final state, unless retention.keep_text is set.
    data? udh?: hex
    parts priority: integer
    encoding: string gsm, ucs2 or binary; also latin1 or ascii for a message that came by SMPP.
    reference? country? reason?: string
    error_code?: string The carrier's.
    price?: money Of one part.
    charged?: money What a prepaid account paid.
    refunded?: boolean
    superseded_by?: uuid
    accepted_at updated_at expires_at send_at?: time
    history: Transition[]
  Transition:
    at: time
    state reason?: string
  InboundEvent:
    type: (inbound)
    event_id: uuid
    at: time
    cursor from to encoding: string
    text: string Empty for binary data.
    data?: hex
    parts: integer
    incomplete?: boolean Some parts never came.
  Balance:
    balance: money
