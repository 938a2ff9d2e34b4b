FROM python:3.11-bookworm AS build
WORKDIR /source
ENV VIRTUAL_ENV=/opt/perchcast UV_COMPILE_BYTECODE=1 UV_NO_CACHE=1

# The dependencies come first, so that a change to the source does not install them again.
# PyPI's torch for Linux brings gigabytes of CUDA; for a GPU, name a backend such as cu130.
ARG TORCH_BACKEND=cpu
ARG EXTRA=""
COPY pyproject.toml constraints.txt ./
RUN pip install --no-cache-dir --constraint constraints.txt uv \
    && uv venv "$VIRTUAL_ENV" \
    && uv pip install --torch-backend "$TORCH_BACKEND" --constraints constraints.txt \
        --requirements pyproject.toml ${EXTRA:+--extra "$EXTRA"}

COPY README.md LICENSE NOTICE ./
COPY core core
COPY stream stream
RUN uv pip install --no-deps .


FROM python:3.11-slim-bookworm
RUN useradd --uid 10001 --user-group --home-dir /data --create-home perchcast
COPY --from=build /opt/perchcast /opt/perchcast
COPY LICENSE NOTICE /usr/share/doc/perchcast/

# Everything that is written goes to /data or /tmp, so the rest can be read-only.
ENV PATH=/opt/perchcast/bin:$PATH \
    NUMBA_CACHE_DIR=/data/cache/numba \
    HF_HOME=/data/cache/huggingface \
    PERCHCAST_CACHE=/data/cache \
    PERCHCAST_STATE=/data/state \
    PERCHCAST_HTTP_HOST=0.0.0.0 \
    PERCHCAST_HTTP_PORT=8642
# By number, or Kubernetes cannot tell that it is not root.
USER 10001:10001
WORKDIR /data
VOLUME /data
EXPOSE 8642

# The first start fetches and converts the model.
HEALTHCHECK --interval=15s --timeout=10s --start-period=10m CMD ["python", "-c", "import http.client, os; c = http.client.HTTPConnection('127.0.0.1', int(os.environ['PERCHCAST_HTTP_PORT'])); c.request('GET', '/healthz'); raise SystemExit(c.getresponse().status != 200)"]
ENTRYPOINT ["perchcast"]
CMD ["serve"]
