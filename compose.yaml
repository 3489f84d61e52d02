# Two nodes and PostgreSQL, sending to a simulated carrier. docs/cluster.md says how to use it.
name: baton

x-node: &node
  build: .
  image: baton
  command: [serve]
  restart: unless-stopped
  stop_grace_period: 30s
  depends_on: [postgres, carrier]
  configs:
    - {source: baton, target: /etc/baton.yaml}
  environment:
    BATON_CONFIG: /etc/baton.yaml
    PGPASSWORD: ${POSTGRES_PASSWORD:?choose a password for the database}
    APP_PASSWORD: ${APP_PASSWORD:?choose a password for the account}
    BATON_ADMIN_TOKEN: ${BATON_ADMIN_TOKEN:?choose a token for the admin API}

services:
  node1:
    <<: *node
    volumes: [node1:/data]
    ports: ["127.0.0.1:8080:8080", "127.0.0.1:2775:2775", "127.0.0.1:8081:8081"]

  node2:
    <<: *node
    volumes: [node2:/data]
    ports: ["127.0.0.1:8090:8080", "127.0.0.1:2785:2775", "127.0.0.1:8091:8081"]

  carrier:
    build: .
    command: [smsc, --listen, "0.0.0.0:2776"]
    healthcheck: {disable: true}

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: baton
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose a password for the database}
    volumes: [postgres:/var/lib/postgresql/data]

volumes:
  node1:
  node2:
  postgres:

configs:
  baton:
    content: |
      store: postgres://baton@postgres/baton?sslmode=disable
      data_dir: /data
      http: {listen: "0.0.0.0:8080"}
      smpp: {listen: "0.0.0.0:2775"}
      admin: {listen: "0.0.0.0:8081", token: "$${BATON_ADMIN_TOKEN}"}
      accounts:
        - {name: app, password: "$${APP_PASSWORD}"}
      providers:
        - name: carrier
          smpp: {address: "carrier:2776", system_id: baton, max_binds: 2}
      routes:
        - providers: [carrier]
