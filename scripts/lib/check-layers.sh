#!/usr/bin/env bash
# Fails when a file in src/ includes a layer that it may not know, or asks which system it is on.
set -euo pipefail
declare -A may_include=(
    [base]='base'
    [net]='net|base'
    [synth]='synth|base'
    [trace]='trace|base'
    [symbols]='symbols|net|base'
    [analysis]='analysis|symbols|trace|base'
    [store]='store|analysis|symbols|trace|net|base'
    [tools]='tools|store|analysis|symbols|trace|net|base'
    [mcp]='mcp|tools|store|analysis|symbols|trace|net|base'
    [http]='http|mcp|tools|store|analysis|symbols|trace|net|base'
    [cli]='[a-z]+'
)
status=0
for file in "$@"; do
    [[ $file =~ ^src/([a-z]+)/ ]] || continue
    if grep -Hn '^#include "' "$file" | grep -vE "#include \"(${may_include[${BASH_REMATCH[1]}]})/"; then
        echo "$file: the includes above reach a layer that is not below this one" >&2
        status=1
    fi
    if [[ $file != src/base/platform/* ]] &&
        grep -HnE '^#.*(\b_WIN32\b|__linux__|<(windows|unistd|fcntl|dirent|sys/[a-z]+)\.h>)' "$file"; then
        echo "$file: only src/base/platform may know the operating system" >&2
        status=1
    fi
done
exit $status
