#!/usr/bin/env bash
# The Linux packages, the PowerShell scripts, the WPR profiles and the GitHub workflow.
# Usage: tests/checks/65-deploy.sh [FILE...]
set -euo pipefail
source scripts/lib/conda.sh
need_conda powershell
need_conda actionlint

actionlint .github/workflows/*.yml
(($#)) || set -- tests/deploy/*.test.js
PATH=$PATH:/usr/sbin ETWLENS_BIN=build/etwlens tests/checks/50-e2e.sh "$@"
