#!/usr/bin/env bash
# The links and anchors of the README and docs/.
set -euo pipefail

exec node --test --test-reporter=spec tests/docs/links.test.js
