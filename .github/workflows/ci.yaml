name: Test and regenerate

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
          cache: pip
          cache-dependency-path: envs/pins*.txt
      - uses: actions/cache@v5
        with:
          path: ~/.cache/huggingface/hub
          key: test-models-${{ hashFiles('config/smoke.yaml') }}
          restore-keys: test-models-
      - run: .ci/run

  regenerate:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
          cache: pip
          cache-dependency-path: envs/pins*.txt
      - uses: actions/cache@v5
        with:
          path: ~/.cache/huggingface/hub
          key: study-models-${{ hashFiles('config/config.yaml') }}
          restore-keys: study-models-
      # Any earlier cache is safe to restore, since results are addressed by their content.
      # Those addresses leave out package versions, so new pins start with an empty cache.
      - uses: actions/cache/restore@v5
        id: results
        with:
          path: results/cache
          key: results-${{ hashFiles('envs/pins.txt') }}-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: results-${{ hashFiles('envs/pins.txt') }}-
      - run: ./run all
      - run: ./run prune_records
      - uses: actions/cache/save@v5
        if: ${{ !cancelled() }}
        with:
          path: results/cache
          key: ${{ steps.results.outputs.cache-primary-key }}
      - uses: actions/upload-artifact@v6
        with:
          name: report
          if-no-files-found: error
          path: |
            results/report.html
            results/claims.*
            results/provenance.json
            results/figures
      # This comes last, so that the report is uploaded even if a claim differs from the record.
      - run: ./run verify
