providers:
  - name: twilio              # Twilio's Messages resource; docs/http-providers.md explains each key
    tps: 0                    # your limit, in requests per second; 0 is none
    http:
      url: "https://api.twilio.com/2010-04-01/Accounts/${TWILIO_ACCOUNT_SID}/Messages.json"
      basic_auth: {username: "${TWILIO_ACCOUNT_SID}", password: "${TWILIO_AUTH_TOKEN}"}
      form:
        To: "{{to}}"          # Twilio wants a plus and a country code; bare digits go as the client gave them
        From: "{{from}}"      # or MessagingServiceSid: "MG..."
        Body: "{{text}}"
        ValidityPeriod: "{{validity}}"
        # Unless the fragment says so, Twilio does not repeat a call that got a 503.
        StatusCallback: "{{receipt_url}}#rc=3&rp=ct,5xx"
      max_validity: 10h
      answer:
        id: {json: sid}
        code: {json: code}
        on_code:              # any other error goes by its HTTP status
          21211: reject       # not a valid number
          21610: reject       # the recipient has opted out, so no other provider should try
      webhook:
        url: "${BATON_PUBLIC_URL}"
        secret: "WEBHOOK_SECRET"
        reply: "<Response/>"  # TwiML that does nothing
        reply_type: text/xml
        receipt:
          id: MessageSid
          state: MessageStatus
          code: ErrorCode
          to: To
          from: From
          states: {canceled: failed, read: delivered}
        inbound: {from: From, to: To, text: Body}

routes:                       # the first match wins; a route with no match takes everything
  - providers: [twilio]
