name: returnkit gate
description: Check a registry of return schemas with its fixtures, and annotate each fault at its line.

inputs:
  registry:
    description: The map or its folder, from the top of the workspace.
    default: schemas
  args:
    description: More flags for the gate, such as --strict. They are split at whitespace, and never expanded.
    default: ""

runs:
  using: composite
  steps:
    - name: Install returnkit and run the gate
      shell: bash
      env:
        GATE_REGISTRY: ${{ inputs.registry }}
        GATE_ARGS: ${{ inputs.args }}
      # -I keeps Python from importing the files of the repository that is being checked.
      run: |
        venv=$(mktemp -d "$RUNNER_TEMP/returnkit.XXXXXX")
        python3 -I -m venv "$venv"
        python=$venv/bin/python
        [ -e "$python" ] || python=$venv/Scripts/python
        "$python" -I -m pip install --quiet --disable-pip-version-check \
          --constraint "$GITHUB_ACTION_PATH/constraints.txt" "$GITHUB_ACTION_PATH" >&2
        read -r -d '' -a flags <<<"$GATE_ARGS" || true
        "$python" -I -m returnkit gate --registry="$GATE_REGISTRY" "${flags[@]}" --format github
