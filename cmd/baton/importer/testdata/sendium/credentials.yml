credentials:
  - type: SMPP
    systemId: bank
    password: 0123
    accountId: 7
    allowedIps: [203.0.113.5]
  - type: HTTP
    systemId: shop
    password: "it's #1"
  - type: HTTP
    apiKey: only-a-key
