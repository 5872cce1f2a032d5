name: fusecheck
description: Check a suite of compiled models, and hold a pull request against its merge base.

inputs:
  suite:
    description: The folder that has cases/.
    default: .
  python:
    description: The Python that has PyTorch and the project's own dependencies.
    default: python
  backend:
    description: The torch.compile backend, if the suite's own is not wanted.
    default: ''
  base:
    description: What the gate compares with. If it is empty, there is no gate.
    default: ${{ github.event.pull_request.base.sha }}
  record:
    description: Whether to record this commit's figures and push them, which needs write access.
    default: 'false'
  max-drift:
    description: With record, how much slower than at its best a benchmark may have become, such as 10%.
    default: ''

outputs:
  reports:
    description: The folder with the JSON, JUnit and HTML reports.
    value: ${{ steps.check.outputs.reports }}

runs:
  using: composite
  steps:
    - name: Install fusecheck
      shell: bash
      env:
        FUSECHECK_PYTHON: ${{ inputs.python }}
      run: '"$GITHUB_ACTION_PATH/ci/action/install.sh"'

    # A key is written only once, so each run saves under a new one, and restores the latest.
    - name: Restore the compilers' caches
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/fusecheck/caches
        key: fusecheck-${{ runner.arch }}-${{ github.job }}-${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: fusecheck-${{ runner.arch }}-${{ github.job }}-

    - name: Run and gate
      id: check
      shell: bash
      env:
        FUSECHECK_PYTHON: ${{ inputs.python }}
        SUITE: ${{ inputs.suite }}
        BACKEND: ${{ inputs.backend }}
        BASE: ${{ inputs.base }}
        RECORD: ${{ inputs.record }}
        MAX_DRIFT: ${{ inputs.max-drift }}
      run: '"$GITHUB_ACTION_PATH/ci/action/check.sh"'

    - name: Save the compilers' caches
      if: ${{ !cancelled() }}
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/fusecheck/caches
        key: fusecheck-${{ runner.arch }}-${{ github.job }}-${{ github.run_id }}-${{ github.run_attempt }}
