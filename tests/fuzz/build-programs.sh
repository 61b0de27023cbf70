#!/usr/bin/env bash
# Usage: tests/fuzz/build-programs.sh FOLDER
# Builds a small DLL and its PDB for each processor: the seeds of the pe and pdb targets.
set -euo pipefail
source=$(realpath "$(dirname "$0")/../symbols/fixtures/shapes.cpp")
mkdir -p "$1"
cd "$1"

printf '%s\r\n' 'SRCSRV: variables' 'SRCSRVTRG=https://source.test/%var2%' 'SRCSRV: source files' "$source*a" >srcsrv
echo '{"documents": {"/*": "https://source.test/*"}}' >sourcelink
for machine in i686 aarch64 x86_64; do
    clang "--target=$machine-pc-windows-msvc" -std=c++17 -O2 -g -gcodeview -fno-threadsafe-statics -c "$source" -o shapes.obj
    lld-link /dll /noentry /debug /nodefaultlib /export:start '/export:?sink@@3HC,DATA' /export:elsewhere=other.start \
        /pdbstream:srcsrv=srcsrv /pdbstream:sourcelink=sourcelink "/out:$machine.dll" shapes.obj
done
