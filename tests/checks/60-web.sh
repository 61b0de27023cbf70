#!/usr/bin/env bash
# The web page in Chromium, against the release build unless ETWLENS_BIN names another.
# Usage: tests/checks/60-web.sh [FILE...]
set -euo pipefail

(($#)) || set -- tests/web/*.test.js
export ETWLENS_BIN=${ETWLENS_BIN:-build/etwlens}
export ETWLENS_LISTED_TRACE=${ETWLENS_LISTED_TRACE:-build/bench/listed_trace}
exec timeout 900 node --test --test-reporter=spec --test-concurrency=2 "$@"
