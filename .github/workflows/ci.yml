name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        python: ["3.11", "3.13"]
    env:
      UV_TORCH_BACKEND: cpu
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # the upgrade test runs the first release
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - uses: actions/cache@v4
        with:
          path: ~/.cache/huggingface
          key: models-${{ hashFiles('core/perchcast/vectors/model.py') }}
      - name: Offer the runner's conda to scripts/tools
        run: echo "$CONDA/condabin" >>"$GITHUB_PATH"
      - run: .ci/run

  lowest:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    env:
      UV_TORCH_BACKEND: cpu
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: pip install --constraint constraints.txt uv
      - run: scripts/lowest tests/core tests/stream

  compose:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    defaults:
      run:
        shell: bash
        working-directory: deploy
    steps:
      - uses: actions/checkout@v5
      - name: Build and start
        run: |
          printf '%s=%s\n' GRAFANA_PASSWORD "$(openssl rand -hex 16)" PERCHCAST_HTTP_TOKEN "$(openssl rand -hex 16)" >.env
          docker compose up --build --wait --wait-timeout 900
      - name: Publish the samples
        run: docker compose exec -T perchcast perchcast publish - <../core/perchcast/samples/newscasts.jsonl
      - name: Find their topics through Grafana, and the page behind its token
        run: |
          # shellcheck source=/dev/null
          source .env
          grafana() { curl --silent --show-error --fail --user "admin:$GRAFANA_PASSWORD" "http://127.0.0.1:3000/api/$1"; }
          has_topics() {
            grafana 'datasources/proxy/uid/prometheus/api/v1/query?query=perchcast_topic_info' |
              jq --exit-status '.data.result | length > 0'
          }
          for _ in {1..60}; do has_topics && break; sleep 5; done
          has_topics
          grafana dashboards/uid/perchcast-newsroom >/dev/null
          grafana dashboards/uid/perchcast-operations >/dev/null
          curl --silent --show-error --fail --oauth2-bearer "$PERCHCAST_HTTP_TOKEN" http://127.0.0.1:8642/api/overview
          test "$(curl --silent --output /dev/null --write-out '%{http_code}' http://127.0.0.1:8642/api/overview)" = 401
      - name: Show the logs
        if: failure()
        run: docker compose logs --tail 200
