providers:
  - name: carrier             # docs/carriers.md explains each key
    tps: 0                    # the rate that the carrier allows you, in parts per second; 0 is none
    smpp:
      address: "smsc.example:2775"
      system_id: "your-id"
      password: "your-pw"     # or a variable, named as in docs/configuration.md
      window: 10              # unanswered submits that the carrier allows on one bind
      # tls: {}               # if its port speaks TLS

routes:
  - providers: [carrier]
