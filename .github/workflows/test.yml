name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - name: Keep the models' weights
        uses: actions/cache@v4
        with:
          path: ~/.cache/huggingface/hub
          key: weights-${{ hashFiles('extractors/settings.py', 'metrics/judging/judge.py', 'sgeval/models/embeddings.py') }}
          restore-keys: weights-
      # The runner has no GPU, and torch's default build would take 5 GB of its disk.
      - name: Install torch for the CPU
        run: |
          python3 -m venv .venv
          .venv/bin/pip install torch torchvision --index-url https://download.pytorch.org/whl/cpu
      - run: make test
        env:
          SGEVAL_REQUIRE_BROWSER: "1"
