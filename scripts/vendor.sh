#!/bin/sh
# Rebuilds the web app's library bundles from the versions pinned in vendor/. It needs Node 20.
set -eu
cd "$(dirname "$0")/vendor"
npm ci --ignore-scripts --loglevel=error
node build.js "${1:-../../src/pensieve/server/web/static/vendor}"
