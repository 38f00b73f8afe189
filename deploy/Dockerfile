# From the repository's root: docker build -f deploy/Dockerfile --target cpu -t rumorwatch:cpu .
# The target cuda needs only NVIDIA's driver on the host: torch brings its own CUDA libraries.
FROM python:3.12-slim AS base
RUN pip install --no-cache-dir uv && useradd --uid 10001 --create-home rumorwatch
COPY pyproject.toml requirements.txt README.md /src/
COPY stream /src/stream
COPY model /src/model
ENV RUMORWATCH_METRICS_HOST=0.0.0.0 HF_HOME=/home/rumorwatch/encoders NUMBA_CACHE_DIR=/tmp/numba
EXPOSE 9464
HEALTHCHECK --start-period=2m CMD ["python", "-c", \
    "import urllib.request as web; web.urlopen('http://127.0.0.1:9464/healthz', timeout=5)"]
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
RUN uv pip install --system --no-cache --compile-bytecode --constraint /src/requirements.txt /src
USER 10001
# One run puts the encoders in the image, so that a worker starts without a download.
RUN rumorwatch sample | rumorwatch score - --device cpu > /dev/null

FROM base AS cpu
RUN uv pip install --system --no-cache --compile-bytecode --constraint /src/requirements.txt \
    --torch-backend cpu /src
USER 10001
RUN rumorwatch sample | rumorwatch score - --device cpu > /dev/null
