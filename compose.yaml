# A team's server on PostgreSQL. docs/server.md says what to put in .env.
name: pensieve

services:
  pensieve:
    build: .
    init: true
    restart: unless-stopped
    stop_grace_period: 20s
    ports:
      # For a proxy on this machine, which adds TLS.
      - "127.0.0.1:8765:8765"
    environment:
      PENSIEVE_SERVE_URL: ${PENSIEVE_SERVE_URL:-http://localhost:8765}
      PENSIEVE_SERVE_DATABASE: postgresql://pensieve@postgres/pensieve
      PGPASSWORD: ${POSTGRES_PASSWORD:?put POSTGRES_PASSWORD in .env}
      PENSIEVE_SECRET_KEY: ${PENSIEVE_SECRET_KEY:?put PENSIEVE_SECRET_KEY in .env}
      PENSIEVE_SERVE_MEANING: ${PENSIEVE_SERVE_MEANING:-}
      PENSIEVE_SERVE_PROXY: ${PENSIEVE_SERVE_PROXY:-}
      PENSIEVE_TOKEN: ${PENSIEVE_TOKEN:-}
    volumes:
      - data:/data
    depends_on:
      postgres:
        condition: service_healthy

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: pensieve
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?put POSTGRES_PASSWORD in .env}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: ["CMD", "pg_isready", "--host", "127.0.0.1", "--username", "pensieve"]
      interval: 5s
      retries: 12

volumes:
  data:
  postgres:
