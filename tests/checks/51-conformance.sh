#!/usr/bin/env bash
# The official MCP conformance scenarios, which need Node 22.
set -euo pipefail
source scripts/lib/conda.sh

if (($(node -p 'parseInt(process.versions.node)') < 22)); then
    need_conda nodejs=22
    PATH=$CONDA_PACKAGE_PREFIX/bin:$PATH
fi
exec tests/checks/50-e2e.sh tests/e2e/conformance/scenarios.test.js
