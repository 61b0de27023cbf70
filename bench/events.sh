#!/usr/bin/env bash
# Times the event tools on a loaded trace of a million application events. find_marker must answer within 200 ms.
# Usage: bench/events.sh [EVENT_COUNT]
set -euo pipefail
cd "$(dirname "$0")/.."

events=$((${1:-1000000} / 4 * 4))
limit_ms=200
cmake --preset release >/dev/null
cmake --build --preset release --target etwlens app_events >/dev/null

scratch=$(mktemp -d)
server=
trap '[[ -z $server ]] || kill "$server"; wait; rm -rf "$scratch"' EXIT
mkdir "$scratch/traces"
build/bench/app_events "$scratch/traces/app.etl" "$events"

mkfifo "$scratch/out"
build/etwlens serve --listen 127.0.0.1:0 --data-dir "$scratch/data" --trace-root "$scratch/traces" \
    >"$scratch/out" 2>"$scratch/log" &
server=$!
exec 3<"$scratch/out"
read -r _ _ url <&3

# Prints the milliseconds that one call takes, and keeps its answer.
call() {
    curl -sS --fail-with-body -o "$scratch/answer" -w '%{time_total}\n' "${url%/}/api/$1" \
        -d "{\"path\": \"$scratch/traces/app.etl\"${2:+, $2}}" | awk '{ printf "%d\n", $1 * 1000 }'
}

# The median of five calls. The answer must hold $3.
measure() {
    ms=$(for _ in 1 2 3 4 5; do call "$1" "$2"; done | sort -n | sed -n 3p)
    grep -qF "$3" "$scratch/answer" || { echo "$1 $2: the answer lacks $3" >&2 && exit 1; }
    printf '%6d ms  %s %s\n' "$ms" "$1" "$2"
}

printf '%6d ms  load_trace, %d events\n' "$(call load_trace '')" "$events"
status=0
for mode in count_by_event count_by_process rows; do
    measure find_marker "\"nameSubstring\": \"shop\", \"mode\": \"$mode\"" "\"totalMatched\":$events,"
    ((ms < limit_ms)) || { echo "That is over the limit of $limit_ms ms." >&2 && status=1; }
done
measure query_events '"provider": "Shop", "where": ["Url ~ cart", "Bytes >= 0"]' '"rows":[{'
measure query_events '"provider": "Shop", "groupBy": "Url", "field": "Bytes"' "\"totalMatched\":$events,"
measure find_regions '' "\"count\":$((events / 4)),"
exit $status
