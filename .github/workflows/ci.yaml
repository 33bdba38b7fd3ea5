name: Test and regenerate

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:
    inputs:
      longer_studies:
        description: Also run the targets extended, published and training
        type: boolean
        default: false

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}-${{ github.event_name }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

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
      # The runner is not root, so .ci/run would not install this. It has a browser already.
      - run: sudo apt-get update && sudo apt-get install -y --no-install-recommends texlive-latex-recommended
      - run: .ci/run

  regenerate:
    runs-on: ubuntu-latest
    timeout-minutes: 240
    permissions:
      contents: read
      pages: read
    env:
      STUDIES: ${{ inputs.longer_studies && 'all extended published training' || 'all' }}
    outputs:
      has_site: ${{ steps.site.outcome == 'success' }}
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
      - name: Run the studies
        run: |
          read -ra targets <<<"$STUDIES"
          ./run "${targets[@]}"
      - run: ./run prune_records
      - uses: actions/cache/save@v5
        if: ${{ always() && steps.results.outputs.cache-primary-key }}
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
      - run: ./run docs --results results
      # This fails where Pages is off, and then nothing is published.
      - uses: actions/configure-pages@v6
        id: pages
        if: ${{ github.ref == 'refs/heads/main' }}
        continue-on-error: true
      - uses: actions/upload-pages-artifact@v5
        id: site
        if: ${{ steps.pages.outcome == 'success' }}
        with:
          path: site
      # This comes last, so that the report is uploaded even if a claim differs from the record.
      - run: ./run verify

  # Only a site whose tests pass, and whose report agrees with the recorded verdicts, is published.
  publish:
    needs: [test, regenerate]
    if: ${{ needs.regenerate.outputs.has_site == 'true' }}
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    steps:
      - uses: actions/deploy-pages@v5
        id: deployment
