# Every key, each with a value that is not its default.
store: memory
data_dir: queue
http: {listen: "0.0.0.0:80"}
smpp:
  listen: "[::1]:2000"
  window: 500
  bind_timeout: 5s
  idle_timeout: 10m
  response_timeout: 20s
admin: {listen: "127.0.0.1:81", token: 0123456789abcdef}
log: {level: debug, format: json}
shutdown: {delay: 2s, timeout: 1m}
limits: {pending: 2_000_000, pending_per_account: 1000, memory: 512MiB}
retention: {messages: 30d, events: 1d12h, keep_text: true}
callbacks:
  allow: [10.0.0.0/8, 192.168.1.7]
  expiry: 6h
receipts: {grace: 1h}
accounts:
  - name: shop
    password: 0123
    smpp_password: 1e3
    max_parts: 4
    callbacks:
      allow: ["fd00::/8"]
      secret: whsec_dHdlbnR5LWZvdXIgYnl0ZXMgb2Yga2V5
  - name: café
    password_hash: $2a$04$abcdefghijklmnopqrstuvABCDEFGHIJKLMNOPQRSTUVWXYZ01234
providers:
  - name: north
    tps: 12.5
    receipts: false
    in_doubt: give_up
    smpp:
      address: smsc.example:2775
      system_id: 007
      password: p#w
      system_type: VMA
      window: 20
      transceivers: 2
      response_timeout: 10s
      enquire_link: 15s
      source_ton: 3
      source_npi: 0
      dest_ton: 2
      dest_npi: 8
      on_status: {0x45: throttle, 0x0B: retry, 1025: delegate, 0x00000008: reject}
  - name: trial
    simulator: {}
routes:
  - match: {to_prefix: [030, +44]}
    providers: [north, trial]
    strategy: failover
  - providers: [trial]
