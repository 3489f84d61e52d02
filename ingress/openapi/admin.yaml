title: Baton admin API
about: Watch and operate a gateway. A token's scope may limit it to reading, or to the metrics.
auth: bearer

operations:
  GET /admin/whoami: {id: whoami, does: Name the token and its scope, answers: {200: Identity}}
  GET /admin/stats:
    id: getStats
    does: Show this node's totals, backlog and recent samples
    query: {"after?": time Only later samples.}
    answers: {200: Stats}
  GET /admin/providers: {id: listProviders, does: List the providers and their binds, answers: {200: Providers}}
  POST /admin/providers/{name}/pause: {id: pauseProvider, does: Stop sending to a provider, answers: {200: Switch}}
  POST /admin/providers/{name}/resume: {id: resumeProvider, does: Send to a provider again, answers: {200: Switch}}
  GET /admin/lanes: {id: listLanes, does: List the lanes, answers: {200: Lanes}}
  POST /admin/lanes/{name}/pause: {id: pauseLane, does: Stop admitting messages to a lane, answers: {200: Switch}}
  POST /admin/lanes/{name}/resume: {id: resumeLane, does: Admit messages to a lane again, answers: {200: Switch}}
  GET /admin/actors:
    id: getTree
    does: Show the actor tree
    query: {"children?": integer The most to show of one actor.}
    answers: {200: Actor}
  POST /admin/actors/restart: {id: restartActor, does: Fail an actor so that it is restarted, body: ActorPath, answers: {202: ActorPath}}
  POST /admin/reload: {id: reload, does: Read the configuration again; a bad file changes nothing, answers: {200: Reloaded}}
  GET /admin/cluster: {id: getCluster, does: "List nodes, leases and backlog", answers: {200: Cluster}}
  GET /admin/presence: {id: getPresence, does: Show which accounts are connected, answers: {200: Presence}}
  GET /admin/websockets: {id: listWebSockets, does: Show the queue of each WebSocket on this node, answers: {200: WebSockets}}
  GET /admin/observers: {id: listObservers, does: List an embedding program's observers, answers: {200: Observers}}
  GET /admin/trust: {id: getTrust, does: Show each provider's trust by country, answers: {200: Trust}}
  GET /metrics: {id: getMetrics, does: Give the metrics for Prometheus, answers: {200: text/plain=string}}
  POST /admin/trace: {id: startTrace, does: Trace the PDUs of one provider or account for a while, body: TraceRequest, answers: {200: Trace}}
  GET /admin/trace:
    id: getTrace
    does: Read the trace, with passwords and text masked
    query: {"after?": integer The n of a PDU.}
    answers: {200: Trace}
  DELETE /admin/trace: {id: stopTrace, does: Stop the trace, answers: {204: ""}}

  POST /admin/messages: {id: send, does: Send a message in an account's name, body: Draft, answers: {202: Accepted}}
  POST /admin/route: {id: explain, does: Explain what would be done with a message, body: Draft, answers: {200: Explanation}}
  GET /admin/messages/{id}: {id: getMessage, does: Show any account's message, answers: {200: FullMessage}}
  DELETE /admin/messages/{id}: {id: cancelMessage, does: Cancel a message that is not yet sent, answers: {200: FullMessage}}
  POST /admin/search: {id: search, does: Find messages, body: Search, answers: {200: Found}}
  POST /admin/backlog/cancel: {id: cancelBacklog, does: Cancel what an account or a lane has waiting, body: Backlog, answers: {200: Cancellation}}
  POST /admin/erase: {id: erase, does: Remove a phone number's data, body: Subject, answers: {200: Erasure}}
  GET /admin/receipts/unmatched:
    id: listUnmatched
    does: List receipts that matched no message
    query: &page
      after?: string The next of an earlier answer.
      limit?: integer 1 to 1,000; 100 by default.
    answers: {200: UnmatchedPage}
  GET /admin/inbound/unclaimed: {id: listUnclaimed, does: List inbound messages that no account takes, query: *page, answers: {200: UnclaimedPage}}
  GET /admin/callbacks: {id: listFailingCallbacks, does: List the hosts whose callbacks fail, answers: {200: FailingHosts}}
  POST /admin/callbacks/replay: {id: replayCallbacks, does: Try a host's waiting callbacks now, body: CallbackHost, answers: {200: CallbackQueue}}

  GET /admin/accounts: {id: listAccounts, does: List the accounts, answers: {200: Accounts}}
  GET /admin/accounts/{name}/credit: {id: getCredit, does: Show a prepaid account's credit, answers: {200: Balance}}
  POST /admin/accounts/{name}/credit:
    id: topUp
    does: Add to a prepaid account's credit
    headers: {"Idempotency-Key?": string Makes a repeat harmless for 24 hours.}
    body: TopUp
    answers: {200: Balance}
  GET /admin/accounts/{name}/opt-outs:
    id: listOptOuts
    does: List up to 1,000 numbers that have opted out
    query: {"after?": string The last number of an earlier answer.}
    answers: {200: OptOuts}
  POST /admin/accounts/{name}/opt-outs: {id: optOut, does: Opt numbers out, body: Numbers, answers: {204: ""}}
  POST /admin/accounts/{name}/opt-ins: {id: optIn, does: Opt numbers in again, body: Numbers, answers: {204: ""}}

  GET /admin/ledger:
    id: exportLedger
    does: Export the ledger, a row to a line
    query:
      <<: &period
        from? to?: string A month, a day or a time, such as 2027-01-31; or today or yesterday.
        tz?: string A time zone or an offset; UTC by default.
        format?: (jsonl,csv)
      node? message?: string Only this one's.
    answers: &table {200: application/jsonl=string text/csv=string}
  GET /admin/billing:
    id: exportBilling
    does: Export a billing record for each message
    query:
      <<: *period
      account? provider? recipient?: string Only this one's.
    answers: *table
  GET /admin/usage:
    id: exportUsage
    does: Add up messages, parts, prices and costs
    query:
      <<: *period
      by?: string Any of month, day, account, provider, lane and country, with commas between.
      account? provider?: string Only this one's.
    answers: *table
  GET /admin/ledger/checkpoint: {id: getCheckpoint, does: Give the last hash of each chain, answers: {200: Checkpoint}}
  GET /admin/ledger/verify: {id: verifyLedger, does: Verify the ledger, answers: {200: Verification}}
  POST /admin/ledger/verify: {id: verifyLedgerAgainst, does: Verify the ledger against a checkpoint, body: Checkpoint, answers: {200: Verification}}
  POST /admin/backup: {id: backup, does: Stream a backup of the embedded store, answers: {200: application/octet-stream=bytes}}

schemas:
  Identity: {name scope: string}
  Stats:
    node version: string
    started_at: time
    ready: boolean
    problems: string[] Why it is not ready.
    totals: Totals Since the start.
    backlog: integer{} By kind of queue.
    samples: Sample[]
  Totals: {accepted refused sent delivered failed inbound: integer}
  Sample:
    at: time
    accepted sent delivered failed backlog: integer
    seconds to_carrier_p50_ms to_carrier_p99_ms receipt_p50_ms receipt_p99_ms: number
  Providers: {providers: "Provider[]"}
  Provider:
    name state: string
    paused: boolean
    tps: number Its limit; 0 is none.
    queued: integer Over all nodes.
    online_since: time|null
    sent failed receipts inbound: integer Of parts.
    delivered undelivered: integer Of messages that ended with it.
    binds: Bind[]
  Bind: {name state last_error: string}
  Switch: {name: string, paused: boolean}
  Lanes: {lanes: "Switch[]"}
  Actor:
    path kind state last_failure: string
    restarts mailbox holding: integer
    children: Actor[]
    more_children?: integer That are left out.
  ActorPath: {path: string}
  Reloaded:
    need_restart: string[] Top-level keys whose changes wait for a restart.
  Cluster: {nodes: "Node[]", backlog: "integer{}"}
  Node: {name: string, self: boolean, lease: Lease|null, providers: "Share{}", receivers: "string[]", backlog: "integer{}"}
  Lease: {epoch: integer, since: time, seconds_left: number}
  Share: {slots: integer, bound: boolean, "rate_share?": number}
  Presence: {accounts: "Attendance[]"}
  Attendance: {account state: string, connections: integer, last_seen: time|null, nodes: "Sighting[]"}
  Sighting: {node via state: string, connections: integer, last_seen: time}
  WebSockets: {dropped overflows buffer_bytes: integer, connections: "WebSocket[]"}
  WebSocket: {account peer protocol: string, since: time, queue: FrameQueue}
  FrameQueue: {depth limit peak written dropped overflows: integer, paused: boolean}
  Observers: {observers: "Observer[]"}
  Observer: {name: string, waiting dropped panics: integer}
  Trust: {scores: "Score[]"}
  Score: {provider country: string, trust: number, receipt_latency_ms successes faults: integer}
  TraceRequest: {"provider? account?": string Give one of the two., "seconds?": integer 1 to 3600; 60 by default.}
  Trace:
    provider? account?: string
    active: boolean
    started_at until: time
    missed: integer PDUs that made way before this page was read.
    pdus: PDU[]
  PDU: {"n sequence length": integer, at: time, direction local remote command status: string, fields: "PDUField[]"}
  PDUField: {name value: string}

  Draft:
    account?: string Required if there are several.
    message: Submission
    smsc?: string Kannel's smsc parameter.
    service_type?: string SMPP's.
  Explanation:
    admitted: boolean
    refusal?: Problem
    account lane from to country? type encoding: string
    priority parts: integer
    price: money Of one part.
    charge: money
    supersedes?: uuid
    providers: string[] In the order that they would be tried.
    routing?: Routing
  Routing:
    verdict name? strategy? from? to?: string
    rule?: integer The route that matches, counting from 0.
    providers?: Candidate[]
    misses?: Miss[] Earlier routes.
    more_misses?: integer
  Candidate: {extends: Score, "weight?": integer, "cost?": money, skipped: boolean}
  Miss: {rule: integer, "name? condition error?": string}
  FullMessage: {extends: Message, account: string, "cost?": money Of one part., attempts: "Attempt[]"}
  Attempt: {"provider outcome error_code? receipt?": string, at: time, "carrier_ids?": "string[]"}
  Search:
    query: string An id, a number, a reference or a carrier's id.
  Found: {messages: "FullMessage[]", more: boolean}
  Backlog: {"account? lane?": string At least one is required.}
  Cancellation: {cancelled too_late: integer}
  Subject: {number: string}
  Erasure: {cancelled messages events notices billing_rows: integer, remaining: integer Still under way; ask again later.}
  UnmatchedPage: {items: "Unmatched[]", total: integer, "next?": string}
  Unmatched: {at: time, "reason provider carrier_id to state error_code? raw": string}
  UnclaimedPage: {items: "Unclaimed[]", total: integer, "next?": string}
  Unclaimed: {provider: string, message: InboundEvent}
  CallbackHost: {account origin: string}
  CallbackQueue: {extends: CallbackHost, waiting: integer}
  FailingHosts: {hosts: "FailingHost[]"}
  FailingHost: {extends: CallbackHost, waiting tries: integer, oldest next_try: time, last_error: string}

  Accounts: {accounts: "Account[]"}
  Account: {name: string, tags: "string[]", opt_out prepaid: boolean, "balance?": money}
  TopUp: {amount: money|number A negative one takes credit away.}
  OptOuts: {opt_outs: "OptOut[]"}
  OptOut: {number: string, since: time}
  Numbers: {numbers: "string[] 1 to 1,000."}

  Checkpoint: {chains: "Mark[]"}
  Mark: {node: string, block: integer, at: time, hash: hex, "dropped?": "integer[]"}
  Verification: {ok: boolean, chains: "Chain[]", "trimmed_before?": time, findings: "Finding[]", "more_findings?": integer}
  Chain: {node: string, "first_block last_block entries checkpoint_block?": integer}
  Finding: {node problem detail: string, block: integer}
