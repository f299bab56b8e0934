# Gate 1. Under `pull_request`, a pull request could edit this file and so pass itself.
# `pull_request_target` runs the default branch's copy. Never add a step that runs the change.
name: Evidence of a pull request

on:
  pull_request_target:
    # Only protected branches: a pass belongs to the head, whatever base it was checked against.
    branches: [main]
    # `edited` is also a change of base.
    types: [opened, reopened, synchronize, edited]
  merge_group:
    branches: [main]
    types: [checks_requested]

permissions: {}

env:
  PENSIEVE_EVIDENCE_URL: ${{ vars.PENSIEVE_EVIDENCE_URL }}
  PENSIEVE_EVIDENCE_KEY: ${{ vars.PENSIEVE_EVIDENCE_KEY }}
  PENSIEVE_EVIDENCE_FLOOR: ${{ vars.PENSIEVE_EVIDENCE_FLOOR }}

defaults:
  run:
    shell: bash

jobs:
  evidence:
    # The ruleset requires this name. A skipped job counts as passed, so it has no `if`.
    name: evidence
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    permissions:
      contents: read
      id-token: write
    env:
      HEAD: ${{ github.event.pull_request.head.sha || github.event.merge_group.head_sha }}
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
          git fetch -q origin "$HEAD"

      - name: Check every commit
        working-directory: ${{ runner.temp }}/repo
        env:
          BASE: ${{ github.event.merge_group.base_sha || format('refs/remotes/origin/{0}', github.base_ref) }}
          BRANCH: ${{ github.head_ref }}
        run: pensieve gate pull-request --head="$HEAD" --base="$BASE" --head-branch="$BRANCH"
