# A model repository's whole workflow. Copy it to .github/workflows, and put the name of your copy
# of this repository in place of `./`.
name: models

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: write # only for `record`

jobs:
  fusecheck:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with: {python-version: '3.12'}
      - run: pip install -e .
      - uses: ./
        id: fusecheck
        with:
          suite: checks
          record: ${{ github.event_name == 'push' }}
          max-drift: 10%
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: fusecheck
          path: ${{ steps.fusecheck.outputs.reports }}
