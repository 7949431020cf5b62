# PostgreSQL, a server, workers and Prometheus on one machine. docs/operations.md says how to start it.
name: wavegate

x-wavegate: &wavegate
  image: wavegate
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  stop_grace_period: 40s

services:
  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: wavegate
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?put it in .env}
    volumes: ["postgres:/var/lib/postgresql/data"]
    networks: [database]
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=wavegate]
      interval: 2s
      retries: 60

  server:
    <<: *wavegate
    build:
      context: ../..
      dockerfile: deploy/Dockerfile
    command:
      - serve
      - --http=0.0.0.0:8470
      - --grpc=0.0.0.0:8471
      # The ports are published on loopback alone, and the other networks are internal.
      - --behind-tls-proxy
      - --workers=0
      - --admin-token-file=/run/secrets/admin-token
      - --worker-token-file=/run/secrets/worker-token
    environment:
      WAVEGATE_DATABASE: postgresql://wavegate@postgres/wavegate
      PGPASSWORD: ${POSTGRES_PASSWORD:?put it in .env}
    secrets: [admin-token, worker-token]
    ports: ["127.0.0.1:8470:8470", "127.0.0.1:8471:8471"]
    networks: [default, database, workers]
    depends_on:
      postgres: {condition: service_healthy}

  worker:
    <<: *wavegate
    pull_policy: never
    command: [worker, --server=server:8471, --no-tls, --token-file=/run/secrets/worker-token]
    secrets: [worker-token]
    networks: [workers]
    depends_on: [server]

  prometheus:
    image: prom/prometheus:v2.53.0
    restart: unless-stopped
    volumes: ["../prometheus:/etc/prometheus:ro", "prometheus:/prometheus"]
    ports: ["127.0.0.1:9090:9090"]

secrets:
  admin-token: {environment: WAVEGATE_ADMIN_TOKEN}
  worker-token: {environment: WAVEGATE_WORKER_TOKEN}

networks:
  database: {internal: true}
  workers: {internal: true}

volumes:
  postgres:
  prometheus:
