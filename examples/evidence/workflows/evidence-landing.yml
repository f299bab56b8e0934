# Gate 2. It runs after the push, so it can only detect. It has no `concurrency` group, in which
# a waiting run would be cancelled and its landing lost.
name: Evidence of a landing

on:
  push:
    branches: [main]

permissions: {}

env:
  PENSIEVE_EVIDENCE_URL: ${{ vars.PENSIEVE_EVIDENCE_URL }}
  PENSIEVE_EVIDENCE_KEY: ${{ vars.PENSIEVE_EVIDENCE_KEY }}
  PENSIEVE_EVIDENCE_FLOOR: ${{ vars.PENSIEVE_EVIDENCE_FLOOR }}

defaults:
  run:
    shell: bash

jobs:
  landing:
    name: landing
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    permissions:
      contents: read
      id-token: write
    env:
      BEFORE: ${{ github.event.before }}
      AFTER: ${{ github.event.after }}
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
          # After a force push, either may be on no branch. The gate says so if it needs one.
          for commit in "$BEFORE" "$AFTER"; do git fetch -q origin "$commit" || true; done

      - name: Record what landed
        working-directory: ${{ runner.temp }}/repo
        run: pensieve gate landing --ref="$GITHUB_REF" --before="$BEFORE" --after="$AFTER"
