name: ci

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 40
    strategy:
      fail-fast: false
      matrix:
        python: ["3.11", "3.12", "3.13"]
    steps:
      - uses: actions/checkout@v4
        with: {persist-credentials: false}
      - uses: mamba-org/setup-micromamba@v2 # For the S3 server.
        with: {init-shell: none}
      - uses: actions/setup-python@v5
        with:
          # The peers need 3.12 or later. The last one named is the one under test.
          python-version: |
            3.12
            ${{ matrix.python }}
      - run: .ci/run
