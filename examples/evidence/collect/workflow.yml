# Records a step as evidence. The sink needs a rule that trusts this workflow:
#   pensieve evidence trust add shop-build --provider github --claim repository=acme/shop \
#     --identity ci:shop --role collector
name: build

on:
  push:
    branches: [main]

permissions:
  contents: read
  id-token: write

jobs:
  build:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@11bd71901bbe5b1630ceea73d27597364c9af683 # v4.2.2
        with:
          persist-credentials: false
      # Put your organization's copy of Pensieve here, and the commit that you have reviewed.
      - uses: acme/pensieve/examples/evidence/collect@0000000000000000000000000000000000000000
        with:
          sink: ${{ vars.PENSIEVE_EVIDENCE_URL }}
          command: |
            make test sbom.json
            pensieve evidence attach sbom.json --kind sbom
