# A suite split over a matrix of jobs, and joined into one verdict and one set of reports.
# Copy it to .github/workflows. As it stands, it builds fusecheck from the same checkout.
name: cases

on:
  pull_request:

permissions:
  contents: read

jobs:
  shard:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v4
      - run: make -j"$(nproc)" setup all
      # A shard that fails still hands on its results: the merge gives the verdict.
      - run: >-
          build/bin/fusecheck run --shard ${{ matrix.shard }}/${{ strategy.job-total }}
          --json shard-${{ matrix.shard }}.json
        continue-on-error: true
        env:
          FUSEC_CUDA: emulate
      - uses: actions/upload-artifact@v4
        with:
          name: shard-${{ matrix.shard }}
          path: shard-${{ matrix.shard }}.json
          if-no-files-found: error

  merge:
    needs: shard
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - run: make -j"$(nproc)" setup build/bin/fusecheck
      - uses: actions/download-artifact@v4
        with:
          pattern: shard-*
          merge-multiple: true
      - run: >-
          build/bin/fusecheck merge shard-*.json --junit report/junit.xml
          --html report/index.html --markdown "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: report
          path: report
