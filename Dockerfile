# A team's server. docs/server.md explains it.
FROM python:3.13-slim AS build
COPY . /source
RUN python -m venv /opt/pensieve \
    && /opt/pensieve/bin/pip install --no-cache-dir --constraint /source/constraints.txt "/source[postgres,s3]"

FROM python:3.13-slim
# The sidecar reads an agent's commits.
RUN apt-get update && apt-get install --yes --no-install-recommends git && rm -rf /var/lib/apt/lists/*
COPY --from=build /opt/pensieve /opt/pensieve
RUN useradd --uid 10001 --create-home pensieve && install -d -o pensieve -m 0700 /data
USER 10001
ENV PATH=/opt/pensieve/bin:$PATH \
    PENSIEVE_HOME=/data \
    PENSIEVE_PORT=8765 \
    PENSIEVE_SERVE_HOST=0.0.0.0
VOLUME /data
EXPOSE 8765
HEALTHCHECK --interval=15s --start-period=60s \
    CMD ["python", "-c", "import os, urllib.request as web; web.urlopen(f'http://127.0.0.1:{os.environ[\"PENSIEVE_PORT\"]}/readyz', timeout=5)"]
CMD ["pensieve", "serve"]
