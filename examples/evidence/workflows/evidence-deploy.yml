# Gate 4. Call it from your deployment workflow, and give the job that deploys `needs:` on it.
name: Evidence for a deployment

on:
  workflow_call:
    inputs:
      tag:
        description: The release to deploy
        type: string
        required: true
      bundle:
        description: The digest of its bundle, from the release's notes
        type: string
        required: true
  workflow_dispatch:
    inputs:
      tag:
        description: The release to deploy
        type: string
        required: true
      bundle:
        description: The digest of its bundle, from the release's notes
        type: string
        required: true

permissions: {}

env:
  PENSIEVE_EVIDENCE_URL: ${{ vars.PENSIEVE_EVIDENCE_URL }}
  PENSIEVE_EVIDENCE_KEY: ${{ vars.PENSIEVE_EVIDENCE_KEY }}
  PENSIEVE_EVIDENCE_FLOOR: ${{ vars.PENSIEVE_EVIDENCE_FLOOR }}

defaults:
  run:
    shell: bash

jobs:
  deploy:
    name: deploy
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    permissions:
      contents: read
      id-token: write
    steps:
      - name: Install Pensieve
        env:
          SOURCE: ${{ vars.PENSIEVE_SOURCE }}
          COMMIT: ${{ vars.PENSIEVE_COMMIT }}
        run: |
          : "${PENSIEVE_EVIDENCE_URL:?}" "${PENSIEVE_EVIDENCE_KEY:?}" "${PENSIEVE_EVIDENCE_FLOOR:?}"
          [[ $COMMIT =~ ^[0-9a-f]{40}$ ]] || { echo "PENSIEVE_COMMIT must be a full commit id."; exit 1; }
          git init -q "$RUNNER_TEMP/pensieve"
          cd "$RUNNER_TEMP/pensieve"
          git fetch -q --depth 1 -- "$SOURCE" "$COMMIT"
          git checkout -q "$COMMIT"
          python3 -m venv .venv
          .venv/bin/pip install -q --constraint constraints.txt .
          echo "$PWD/.venv/bin" >> "$GITHUB_PATH"

      - name: Fetch the history, and check nothing out
        env:
          TOKEN: ${{ github.token }}
        run: |
          git init -q --bare "$RUNNER_TEMP/repo"
          cd "$RUNNER_TEMP/repo"
          GIT_CONFIG_VALUE_0="Authorization: Basic $(printf 'x-access-token:%s' "$TOKEN" | base64 -w0)"
          export GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=http.extraHeader GIT_CONFIG_VALUE_0
          git remote add origin "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
          git config --add remote.origin.fetch '+refs/pull/*/head:refs/pull/*/head'
          git fetch -q --tags origin
          git remote set-head origin --auto

      - name: Check coverage, locks and freshness again
        working-directory: ${{ runner.temp }}/repo
        env:
          TAG: ${{ inputs.tag }}
          BUNDLE: ${{ inputs.bundle }}
        run: pensieve gate deploy --bundle="$BUNDLE" -- "$TAG"
