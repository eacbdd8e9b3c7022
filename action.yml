name: dataset-audit
description: Audit machine-learning data, annotate the pull request, and fail on leakage and other faults.
branding:
  icon: check-square
  color: blue

inputs:
  args:
    description: Files and options of `audit`, with quotes, wildcards and continued lines as in a shell. Leave it empty to audit the datasets of the config.
    default: ""
  working-directory:
    description: The folder to run in.
    default: "."
  python-version:
    description: The Python to run on, 3.15 or later. The job's own Python is left as it is.
    default: "3.15"

outputs:
  html:
    description: The path of the HTML report.
    value: ${{ steps.audit.outputs.folder }}/report.html
  sarif:
    description: The path of the SARIF report.
    value: ${{ steps.audit.outputs.folder }}/report.sarif

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v7
      with:
        python-version: ${{ inputs.python-version }}
        update-environment: false

    # This Python finds its library only by LD_LIBRARY_PATH where the tool cache has moved, as in a container job.
    - name: Install dataset-audit
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        export LD_LIBRARY_PATH="${PYTHON%/bin/*}/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
        "$PYTHON" -m venv "$RUNNER_TEMP/dataset-audit"
        PATH="$RUNNER_TEMP/dataset-audit/bin:$RUNNER_TEMP/dataset-audit/Scripts:$PATH"
        python -m pip install --quiet "$GITHUB_ACTION_PATH"

    - id: audit
      name: Audit
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        ARGS: ${{ inputs.args }}
        PYTHON: ${{ steps.python.outputs.python-path }}
      # Python splits the arguments, so that nothing in them is run.
      run: |
        export LD_LIBRARY_PATH="${PYTHON%/bin/*}/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
        PATH="$RUNNER_TEMP/dataset-audit/bin:$RUNNER_TEMP/dataset-audit/Scripts:$PATH"
        folder="$RUNNER_TEMP/dataset-audit-report-$RANDOM"
        echo "folder=$folder" >> "$GITHUB_OUTPUT"
        python -P -m dataset_audit.cli.action --format github --write "markdown=$GITHUB_STEP_SUMMARY" \
          --write "html=$folder/report.html" --write "sarif=$folder/report.sarif"
