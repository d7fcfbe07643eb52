name: flushline
description: Finds handlers that are notified and then skipped, lost or flushed too late.

inputs:
  working-directory:
    description: The folder to check, as Ansible would be run from it.
    default: .
  level:
    description: The least severe level to report. One of error, warning and hint.
    default: warning
  baseline:
    description: A file of known findings and gaps, which are not reported.
    default: ""
  sarif-file:
    description: Write the findings to this file, in place of annotations.
    default: ""

runs:
  using: composite
  steps:
    - id: source
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        digest=$(find Cargo.toml Cargo.lock crates -type f | LC_ALL=C sort | git hash-object --stdin-paths | git hash-object --stdin)
        echo "digest=$digest" >>"$GITHUB_OUTPUT"
    - id: cache
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/flushline
        key: flushline-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.digest }}
    - if: steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        cargo install --locked --path crates/cli --root "$RUNNER_TEMP/flushline"
    # Saved now, because a finding fails the job.
    - if: steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/flushline
        key: ${{ steps.cache.outputs.cache-primary-key }}
    - shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        LEVEL: ${{ inputs.level }}
        BASELINE: ${{ inputs.baseline }}
        SARIF: ${{ inputs.sarif-file }}
      run: |
        call=("$RUNNER_TEMP/flushline/bin/flushline" check "--level=$LEVEL" ${BASELINE:+"--baseline=$BASELINE"})
        if [ -n "$SARIF" ]; then "${call[@]}" --format sarif >"$SARIF"; else "${call[@]}" --format github; fi
