# The service on PostgreSQL. Its three secrets come from a .env file: see docs/deployment.md.
name: learning-ledger

services:
  ledger:
    build: .
    restart: unless-stopped
    depends_on:
      postgres:
        condition: service_healthy
    environment:
      LEDGER_DATABASE_URL: postgresql://ledger@postgres/ledger
      # Apart from the URL, so that it needs no percent-encoding.
      PGPASSWORD: ${LEDGER_DATABASE_PASSWORD:?set it in .env, as docs/deployment.md shows}
      LEDGER_SECRET_KEY: ${LEDGER_SECRET_KEY:?set it in .env, as docs/deployment.md shows}
      LEDGER_IMAGE_DIR: /var/lib/ledger/images
      # These are passed on only when they are set.
      LEDGER_COMPANY_QUOTA_BYTES:
      LEDGER_CORS_ORIGINS:
      LEDGER_EMBEDDING_MODEL:
      LEDGER_METRICS_TOKEN:
      LEDGER_OPERATOR_TOKEN:
      LEDGER_OUTBOUND_ALLOW:
      LEDGER_PUBLIC_URL:
      LEDGER_TRUSTED_PROXIES:
    ports:
      - ${LEDGER_LISTEN:-127.0.0.1:8000}:8000
    volumes:
      - data:/var/lib/ledger/data
      - images:/var/lib/ledger/images
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    stop_grace_period: 15s

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env, as docs/deployment.md shows}
      LEDGER_DATABASE_PASSWORD: ${LEDGER_DATABASE_PASSWORD:?set it in .env, as docs/deployment.md shows}
    configs:
      - source: ledger-role
        target: /docker-entrypoint-initdb.d/ledger.sql
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, on which the server does not listen until it is set up.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, ledger]
      interval: 2s
      retries: 30

configs:
  # An ordinary role, because a superuser would bypass row-level security.
  ledger-role:
    content: |
      \getenv password LEDGER_DATABASE_PASSWORD
      CREATE ROLE ledger LOGIN PASSWORD :'password';
      CREATE DATABASE ledger OWNER ledger;

volumes:
  data:
  images:
  postgres:
