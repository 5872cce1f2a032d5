name: gate

on: pull_request

permissions:
  contents: read

concurrency:
  group: gate-${{ github.ref }}
  cancel-in-progress: true

jobs:
  gate:
    runs-on: ubuntu-latest
    container: debian:12
    timeout-minutes: 45
    steps:
      - run: apt-get update && apt-get install -y --no-install-recommends ca-certificates git make
      # The branch itself and its history, not GitHub's trial merge: that way all that differs from
      # the merge base is the pull request's own work.
      - uses: actions/checkout@v4
        with:
          ref: ${{ github.event.pull_request.head.sha }}
          fetch-depth: 0
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE" && make setup
      - name: Hold the branch against its merge base
        env:
          TARGET: ${{ github.event.pull_request.base.sha }}
        run: >
          make -j"$(nproc)" gate BASE="$(git merge-base HEAD "$TARGET")"
          FLAGS="--markdown build/gate.md --html build/gate.html"
      - if: ${{ !cancelled() }}
        run: test ! -e build/gate.md || cat build/gate.md >>"$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: gate
          path: |
            build/gate.json
            build/gate.html
