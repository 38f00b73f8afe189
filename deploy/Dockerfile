# From the repository's root: docker build -f deploy/Dockerfile --target cpu -t rumorwatch:cpu .
# The target cuda needs only NVIDIA's driver on the host: torch brings its own CUDA libraries.
FROM python:3.14-slim AS base
# A new Docker volume takes its owner from the folder that it is mounted on.
RUN pip install --no-cache-dir uv && useradd --uid 10001 --create-home rumorwatch \
    && install -d -o rumorwatch -m 700 /var/lib/rumorwatch
COPY pyproject.toml requirements.txt README.md /src/
COPY stream /src/stream
COPY model /src/model
ENV RUMORWATCH_METRICS_HOST=0.0.0.0 RUMORWATCH_STATE_DIR=/var/lib/rumorwatch \
    HF_HOME=/home/rumorwatch/encoders NUMBA_CACHE_DIR=/tmp/numba
EXPOSE 9464
# Not urllib, which would ask a proxy that Docker had put in the environment.
HEALTHCHECK --start-period=2m CMD ["python", "-c", "import http.client, os, sys; \
    web = http.client.HTTPConnection('127.0.0.1', os.getenv('RUMORWATCH_METRICS_PORT', 9464), 10); \
    web.request('GET', '/healthz'); sys.exit(web.getresponse().status != 200)"]
ENTRYPOINT ["rumorwatch"]
CMD ["worker"]

# The graph role and the client commands, without torch.
FROM base AS graph
RUN cd /src && uv pip install --system --no-cache --compile-bytecode \
    --constraint requirements.txt --group light \
    && uv pip install --system --no-cache --compile-bytecode --no-deps /src
USER 10001
CMD ["worker", "--role", "graph"]

FROM base AS cuda
# GKE mounts the driver here, and does not tell the loader.
ENV LD_LIBRARY_PATH=/usr/local/nvidia/lib64 NVIDIA_DRIVER_CAPABILITIES=compute,utility
RUN uv pip install --system --no-cache --compile-bytecode --constraint /src/requirements.txt /src
USER 10001
# One run puts the encoders in the image, so that a worker starts without a download.
RUN rumorwatch sample | rumorwatch score - --device cpu > /dev/null

FROM base AS cpu
RUN uv pip install --system --no-cache --compile-bytecode --constraint /src/requirements.txt \
    --torch-backend cpu /src
USER 10001
RUN rumorwatch sample | rumorwatch score - --device cpu > /dev/null
