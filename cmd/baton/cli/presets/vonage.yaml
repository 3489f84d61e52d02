providers:
  - name: vonage              # Vonage's SMS API; docs/http-providers.md explains each key
    tps: 0                    # your limit, in parts per second; 0 is none
    http:
      url: "https://rest.nexmo.com/sms/json"
      form:                   # a field that comes out empty is left out
        api_key: "${VONAGE_API_KEY}"
        api_secret: "${VONAGE_API_SECRET}"
        to: "{{to_digits}}"
        from: "{{from_digits}}"
        type: "{{encoding}}"
        text: "{{text}}"
        body: "{{data}}"
        udh: "{{udh}}"
        message-class: "{{class}}"
        protocol-id: "{{protocol_id}}"
        ttl: "{{validity_ms}}"
        client-ref: "{{id}}"
        callback: "{{receipt_url}}"
      encodings: {gsm: text, ucs2: unicode}
      min_validity: 20s
      max_validity: 7d
      answer:                 # it has an item for each part of a long text
        id: {json: "messages.*.message-id"}
        code: {json: "messages.*.status"}
        on_code:              # any other code passes the message to the route's next provider
          0: accept
          1: throttle
          5: retry            # an internal error
          7: reject           # the number is barred
          10: throttle        # too many connections
      webhook:
        url: "${BATON_PUBLIC_URL}"
        secret: "WEBHOOK_SECRET"
        receipt: {id: messageId, state: status, code: err-code, to: msisdn, from: to}
        inbound:
          from: msisdn
          to: to
          text: text
          data: data
          udh: udh
          ref: concat-ref
          part: concat-part
          total: concat-total

routes:                       # the first match wins; a route with no match takes everything
  - providers: [vonage]
