#!/usr/bin/env bash
# docs/tools.md is what the tool table gives.
set -euo pipefail

if ! "${ETWLENS_BIN:-build/sanitize/etwlens}" tools | diff -u docs/tools.md -; then
    echo "docs/tools.md is out of date. Run: build/etwlens tools >docs/tools.md"
    exit 1
fi
