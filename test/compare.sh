#!/usr/bin/env bash
# Runs Debian's Kannel, without a store, and Baton in turn under one `baton bench` load, and prints the medians.
#
#   test/compare.sh [POSTGRES_URL]
#
# It needs Linux, Go, jq and Kannel; with a URL, psql too. That database must have no schema named baton:
# each run makes one, which is then dropped.
#
#   ROUNDS  3                         runs of each gateway under each load
#   COUNT   60000                     messages in a run; Baton gets four times as many over SMPP and in batches
#   LOADS   sendsms mixed smpp batch
#   BATON   built from this tree      the binary
#   PORT    13800                     the first of four on loopback, for Kannel and its carrier
#   TMPDIR  /tmp                      on the disk to measure
set -euo pipefail
cd "$(dirname "$0")/.."

postgres=${1:-} rounds=${ROUNDS:-3} count=${COUNT:-60000} loads=${LOADS:-sendsms mixed smpp batch} port=${PORT:-13800}
admin_port=$port box_port=$((port + 1)) sendsms_port=$((port + 2)) carrier_port=$((port + 3))
window=1000 # of both gateways, towards the carrier
boxes=()
PATH=$PATH:/usr/sbin

fail() {
	echo "compare: $*" >&2
	exit 1
}

# Kannel has no SMPP server and no batches, so there it gets sendsms.
kannel_flags() {
	case $1 in
	sendsms | smpp) echo --connections 128 ;;
	mixed) echo --connections 128 --mixed ;;
	batch) echo --connections 128 --no-receipts ;;
	*) fail "there is no load named $1" ;;
	esac
}

baton_flags() {
	case $1 in
	smpp) echo --count $((4 * count)) --ingress smpp --window 250 ;;
	batch) echo --count $((4 * count)) --ingress batch --no-receipts ;;
	*) echo --count "$count" "$(kannel_flags "$1")" ;;
	esac
}

# No store, no log files, no limit on a queue; receipts are matched in memory.
configure_kannel() {
	cat <<-END
		group = core
		admin-interface = 127.0.0.1
		admin-port = $admin_port
		admin-password = bench
		smsbox-interface = 127.0.0.1
		smsbox-port = $box_port
		dlr-storage = internal
		sms-incoming-queue-limit = -1
		sms-outgoing-queue-limit = 100000000

		group = smsc
		smsc = smpp
		smsc-id = bench
		host = 127.0.0.1
		port = $carrier_port
		transceiver-mode = true
		smsc-username = bench
		smsc-password = bench
		system-type = ""
		max-pending-submits = $window
		reconnect-delay = 1

		group = smsbox
		bearerbox-host = 127.0.0.1
		sendsms-interface = 127.0.0.1
		sendsms-port = $sendsms_port

		group = sendsms-user
		username = bench
		password = bench
		concatenation = true
		max-messages = 10
	END
}

start_box() {
	"$1" --verbosity 4 "$work/kannel.conf" >&2 & # panics only
	boxes+=($!)
	for _ in {1..100}; do
		kill -0 $! 2>/dev/null || break
		grep -q "0100007F:$(printf %04X "$2") 00000000:0000 0A" /proc/net/tcp && return
		sleep 0.1
	done
	fail "$1 does not listen on port $2"
}

stop_boxes() {
	((${#boxes[@]})) || return 0
	{ kill -KILL "${boxes[@]}" && wait "${boxes[@]}"; } 2>/dev/null || true
	boxes=()
}

# User and system time: fields 14 and 15 of proc_pid_stat(5).
box_ticks() {
	for pid in "${boxes[@]}"; do cat "/proc/$pid/stat"; done | awk '{sum += $14 + $15} END {print sum}'
}

# A run that fails stays out of the medians, and shows in the table. So does one that stalls, which would flatter the other side.
bench() {
	passed=true
	"$baton" bench --json --patience 10s --carrier-window $window "$@" >"$work/report.json" || passed=false
	[[ -s $work/report.json ]] || fail "the bench did not run"
}

record() {
	jq -c --arg load "$1" --arg gateway "$2" --argjson passed $passed \
		"{\$load, \$gateway, \$passed, rate: .cycles_per_second, cpu: ($3), worst_ms: [.provider.max_ms, .receipt.max_ms]}" "$work/report.json" | tee -a "$work/runs" >&2
}

run_kannel() {
	start_box bearerbox "$box_port"
	start_box smsbox "$sendsms_port"
	local before
	before=$(box_ticks)
	# shellcheck disable=SC2046
	bench --http "127.0.0.1:$sendsms_port" --account bench --password bench --carrier-listen "127.0.0.1:$carrier_port" \
		--count "$count" $(kannel_flags "$1")
	record "$1" kannel "$(($(box_ticks) - before)) * 1e6 / $(getconf CLK_TCK) / ([.accepted, 1] | max)"
	stop_boxes
}

run_baton() {
	# shellcheck disable=SC2046
	bench --store "$3" --dir "$work" $(baton_flags "$1")
	record "$1" "$2" .gateway.cpu_us_per_message
}

sql() { psql "$postgres" -XAtq -c 'set client_min_messages = warning' -c "$1"; }

summarise() {
	jq -rs '
		def median: sort | if length == 0 then null else (.[(length - 1) / 2 | floor] + .[length / 2 | floor]) / 2 end;
		def over($base): if . and $base then . / $base * 100 | round / 100 else "-" end;
		def whole: if . then round else "-" end;
		def of($load; $gateway): map(select(.load == $load and .gateway == $gateway)) | select(length > 0)
			| map(select(.passed)) as $passed
			| {runs: "\($passed | length)/\(length)", rate: ($passed | map(.rate) | median), cpu: ($passed | map(.cpu) | median)};
		["load", "gateway", "passed", "cycles/s", "ratio", "CPU us", "CPU ratio"],
		($ARGS.positional[] as $load | of($load; "kannel") as $kannel | ("kannel", "embedded", "postgres") as $gateway | of($load; $gateway)
			| [$load, $gateway, .runs, (.rate | whole), (.rate | over($kannel.rate)), (.cpu | whole), (.cpu | over($kannel.cpu))])
		| @tsv' "$work/runs" --args "$@" |
		awk -F'\t' '{printf "%-8s %-9s %6s %9s %6s %7s %10s\n", $1, $2, $3, $4, $5, $6, $7}'
}

for program in jq bearerbox smsbox ${postgres:+psql}; do
	command -v "$program" >/dev/null || fail "$program is missing: apt-get install jq kannel postgresql-client"
done
for load in $loads; do kannel_flags "$load" >/dev/null; done
if [[ $postgres ]]; then
	schemas=$(sql "select count(*) from pg_namespace where nspname = 'baton'")
	((schemas == 0)) || fail "the database has a schema named baton already"
fi

work=$(mktemp -d)
trap 'stop_boxes; rm -rf "$work"' EXIT
baton=${BATON:-$work/baton}
[[ ${BATON:-} ]] || CGO_ENABLED=0 go build -o "$baton" ./cmd/baton
configure_kannel >"$work/kannel.conf"

for ((round = 0; round < rounds; round++)); do
	for load in $loads; do
		run_kannel "$load"
		run_baton "$load" embedded embedded
		if [[ $postgres ]]; then
			run_baton "$load" postgres "$postgres"
			sql 'drop schema baton cascade'
		fi
	done
done
# shellcheck disable=SC2086
summarise $loads
jq -es 'all(.passed)' "$work/runs" >/dev/null || fail "some runs did not account for every message"
