name: Record a command as evidence
description: Runs a command under `pensieve wrap`, as the job's own OIDC identity.

inputs:
  command:
    description: What to run, as bash would take it in a `run` step.
    required: true
  sink:
    description: The sink's address. Take it from a variable of the organization's.
    required: true
  run:
    description: The run's id. By default it is made of the repository, the job and the step.
    default: ""
  profile:
    description: A capture profile's path. The built-in one is used without it.
    default: ""
  strict:
    description: Fail the step if its evidence is undelivered or has a required gap.
    default: "true"
  working-directory:
    description: Where to run the command.
    default: .

outputs:
  run:
    description: The run's id, for `pensieve verify run/ID`.
    value: ${{ steps.wrap.outputs.run }}

runs:
  using: composite
  steps:
    # From this action's own checkout, so the commit that pins the action pins the collector.
    - name: Install Pensieve
      shell: bash
      working-directory: ${{ runner.temp }}
      run: |
        source="$GITHUB_ACTION_PATH/../../.."
        if [ ! -x pensieve/venv/bin/pensieve ]; then
          python3 -I -m venv pensieve/venv
          pensieve/venv/bin/pip install --quiet --constraint "$source/constraints.txt" "$source"
        fi

    - name: Run and record
      id: wrap
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      # Inputs arrive as variables, so that none of them is ever read as part of this script.
      env:
        WRAP_COMMAND: ${{ inputs.command }}
        WRAP_SINK: ${{ inputs.sink }}
        WRAP_RUN: ${{ inputs.run }}
        WRAP_PROFILE: ${{ inputs.profile }}
        WRAP_STRICT: ${{ inputs.strict }}
        WRAP_JOB_INDEX: ${{ strategy.job-index }}
      run: |
        # With no address, the evidence would be kept on the runner, and go with it.
        : "${WRAP_SINK:?The input sink is empty}"
        step="$GITHUB_JOB-${WRAP_JOB_INDEX:-0}-$GITHUB_ACTION"
        run="${WRAP_RUN:-$GITHUB_REPOSITORY/$GITHUB_RUN_ID-$GITHUB_RUN_ATTEMPT/$step}"
        printf 'run=%s\n' "${run//[$'\r\n']/}" >> "$GITHUB_OUTPUT"
        options=(--data "$RUNNER_TEMP/pensieve/data" --sink "$WRAP_SINK" --run "$run" --wait 120)
        [ -z "$WRAP_PROFILE" ] || options+=(--profile "$WRAP_PROFILE")
        [ "$WRAP_STRICT" = false ] || options+=(--strict)
        export PATH="$PATH:$RUNNER_TEMP/pensieve/venv/bin"
        exec "$RUNNER_TEMP/pensieve/venv/bin/pensieve" wrap "${options[@]}" -- \
          bash --noprofile --norc -eo pipefail -c "$WRAP_COMMAND"
