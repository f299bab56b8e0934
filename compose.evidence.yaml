# Evidence on one machine, to try it: docs/evidence-trying.md. For a team's real server, see compose.yaml.
name: pensieve-evidence

x-to-minio: &to-minio
  AWS_ENDPOINT_URL: http://minio:9000
  # MinIO publishes no port, so only these containers can use them.
  AWS_ACCESS_KEY_ID: &user pensieve
  AWS_SECRET_ACCESS_KEY: &password only-for-trying
  AWS_DEFAULT_REGION: us-east-1
  AWS_EC2_METADATA_DISABLED: "true"

services:
  minio:
    image: ${MINIO_IMAGE:-quay.io/minio/minio:RELEASE.2025-01-20T14-49-07Z}
    command: ["server", "--quiet", "/data"]
    environment:
      MINIO_ROOT_USER: *user
      MINIO_ROOT_PASSWORD: *password
      MINIO_BROWSER: "off"
      MINIO_UPDATE: "off"
    volumes:
      - minio:/data

  bucket:
    build: .
    command: ["python", "-m", "pensieve.app.demo.bucket", "evidence"]
    environment: *to-minio
    healthcheck:
      disable: true
    depends_on:
      - minio

  sink:
    build: .
    init: true
    command: ["pensieve", "serve", "--evidence-store", "s3://evidence"]
    ports:
      # Not 8765, which your own daemon may have.
      - "127.0.0.1:8766:8766"
    environment:
      <<: *to-minio
      PENSIEVE_PORT: "8766"
      PENSIEVE_SERVE_URL: http://127.0.0.1:8766
    volumes:
      - data:/data
    healthcheck:
      interval: 5s
    depends_on:
      bucket:
        condition: service_completed_successfully

  run:
    build: .
    init: true
    command: ["pensieve", "evidence", "demo", "--sink", "http://127.0.0.1:8766"]
    # A token goes over plain HTTP only on loopback.
    network_mode: service:sink
    environment:
      PENSIEVE_EVIDENCE_TOKEN_FILE: /sink/token
    volumes:
      - data:/sink:ro
    healthcheck:
      disable: true
    depends_on:
      sink:
        condition: service_healthy

volumes:
  data:
  minio:
