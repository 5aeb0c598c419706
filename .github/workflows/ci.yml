# The checks that need nothing but this repository. .ci/run adds those that need the public suites.
name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  tests:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    strategy:
      fail-fast: false
      matrix:
        python: ["3.10", "3.11"]
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - run: pip install -c constraints.txt -e ".[test]"
      - run: pytest

  checks:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: pip install -c constraints.txt -e ".[dev]"
      - name: Lint, format, types and import order
        run: |
          ruff check --output-format github .
          ruff format --check .
          mypy
          lint-imports
      - name: The schema files in Ajv, check-jsonschema and python-jsonschema
        run: |
          npm install --silent --prefix "$RUNNER_TEMP/node" ajv@8.20.0 ajv-formats@3.0.1 yaml@2.9.1
          NODE_PATH="$RUNNER_TEMP/node/node_modules" python scripts/check_consumers.py
      - name: The pre-commit hooks, the action and the JUnit output
        run: |
          GOBIN="$RUNNER_TEMP/bin" go install github.com/rhysd/actionlint/cmd/actionlint@v1.7.12
          PATH="$RUNNER_TEMP/bin:$PATH" python scripts/check_integrations.py

  gate:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: ./
        with:
          args: --strict
