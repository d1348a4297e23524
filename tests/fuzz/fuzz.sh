#!/usr/bin/env bash
# Runs one target, and shows its log only if it finds something: fuzz.sh BUILD SECONDS NAME
set -euo pipefail
build=$1 seconds=$2 name=$3
log=$build/$name.log

mkdir -p "$build/corpus/$name"
if ! G_SLICE=always-malloc "$build/tests/fuzz/fuzz_$name" -max_total_time="$seconds" -timeout=60 \
    -artifact_prefix="$build/$name-" "$build/corpus/$name" "$(dirname "$0")/corpus/$name" \
    </dev/null &>"$log"; then
    tail -n 60 "$log" >&2
    exit 1
fi
echo "$name: $(grep -a '^Done' "$log")"
