#!/usr/bin/env bash
# The end-to-end tests, against the sanitizer build unless ETWLENS_BIN names another.
# Usage: tests/checks/50-e2e.sh [FILE...]
set -euo pipefail

(($#)) || set -- tests/e2e/*.test.js
export ETWLENS_BIN=${ETWLENS_BIN:-build/sanitize/etwlens}
exec timeout 900 node --test --test-reporter=spec --test-concurrency=2 "$@"
