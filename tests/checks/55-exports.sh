#!/usr/bin/env bash
# speedscope's importer and DuckDB open the exports of a real trace.
set -euo pipefail

if [[ ! -d ../shared/traces ]]; then
    echo "Skipped: this check needs the public traces in ../shared."
    exit 77
fi
source scripts/lib/conda.sh
need_conda duckdb-cli=1.5
exec timeout 900 node --test --test-reporter=spec tests/exports/consumers.test.js
