#!/usr/bin/env bash
# The release gate: runs every lane that backs a claim in the README, or only those that are named.
# A lane fails unless every test that it lists has run and passed. It installs nothing; see docs/testing.md.
set -uo pipefail
cd "$(dirname "$0")/.." || exit
export CI=true              # a missing program fails its test
export PATH=$PATH:/usr/sbin # for nginx and Kannel

lanes=(packages stores gateway postgres cluster interoperability codecs stomp rabbitmq nginx browsers simulation ordeals container)
tests_in() { echo "^($(sed -nE 's/^func ((Test|Fuzz)[A-Za-z0-9]*)\(.*/\1/p' "$@" | paste -sd '|'))\$"; }
cluster_tests=$(tests_in test/cluster*_test.go)
stomp_tests=$(tests_in test/{streaming,interop}/stomp*_test.go ingress/stomp/*_test.go)

# The first lane takes whatever no other does, so a new package cannot be left out.
lane_packages() {
  suite "$(go list ./... | grep -Ev '/baton/(persistence(/.*)?|ingress/(cbor|protobuf|stomp)|test|test/(interop|streaming|rabbitmq|nginx|browser|console|simulation|ordeal))$')"
}
lane_stores() { suite ./persistence/...; }
lane_gateway() { except=$cluster_tests suite ./test; }
lane_postgres() { except=$cluster_tests suite ./test -postgres; }
lane_cluster() { only=$cluster_tests suite ./test; }
lane_interoperability() { except=$stomp_tests suite ./test/interop; }
lane_codecs() { except=$stomp_tests suite "./ingress/cbor ./ingress/protobuf ./test/streaming"; }
lane_stomp() { only=$stomp_tests suite "./ingress/stomp ./test/streaming ./test/interop"; }
lane_rabbitmq() { suite ./test/rabbitmq; }
lane_nginx() { suite ./test/nginx; }
lane_browsers() { suite "./test/browser ./test/console"; }
lane_simulation() { suite ./test/simulation; }
lane_ordeals() { suite ./test/ordeal -ordeal; }

lane_container() {
  test/container.sh >"$record" 2>&1 && grep '^ok: ' "$record" && return
  tail -n 40 "$record" >&2
  echo "the image was not built, or did not deliver"
  return 1
}

# suite PACKAGES FLAG... prints a verdict, and the reasons for a bad one on standard error.
# shellcheck disable=SC2086
suite() {
  local packages=$1 only=${only:-^(Test|Fuzz)} except=${except:-^\$} status=0
  shift
  local -x GOFLAGS="${GOFLAGS:-} -pgo=off" # the container lane builds with the profile
  go test -json $packages -list "$only" >"$record.listed" || status=$?
  go test -json -count=1 -timeout 30m $packages -run "$only" -skip "$except" "$@" >"$record" || status=$?
  jq -nr --slurpfile listing "$record.listed" --slurpfile events "$record" --arg except "$except" --argjson status "$status" '
    def name: "\(.Package) \(.Test)";
    def tests($action): [$events[] | select(.Action == $action and .Test) | name];
    [$listing[] | .Test = (.Output // "" | rtrimstr("\n")) | select(.Test | test("^(Test|Fuzz)\\w*$") and (test($except) | not)) | name] as $listed
    | tests("skip") as $skipped | tests("fail") as $failed | ($listed - tests("pass") - $skipped - $failed) as $absent
    | "\($listed - ($listed - tests("pass")) | length) of \($listed | length) tests passed; \($failed | length) failed, \($skipped | length) skipped, \($absent | length) did not finish",
      if $status == 0 and $listed != [] and $skipped + $failed + $absent == [] then empty else
        [($events[] | select(.Output and (.Test == null or (name | IN($skipped[], $failed[])))) | .Output), ($absent[] | "did not finish: \(.)\n")]
        | .[-200:] | join("") | halt_error(1)
      end'
}

for lane in "$@"; do
  [[ " ${lanes[*]} " == *" $lane "* ]] || { echo "there is no lane '$lane'; the lanes are: ${lanes[*]}" >&2; exit 2; }
done
command -v jq >/dev/null || { echo "jq is missing; to get it: apt-get install jq" >&2; exit 2; }

chosen=("${@:-${lanes[@]}}")
records=$(mktemp -d -t baton-release.XXXXXX)
summary=() failures=0
for lane in "${chosen[@]}"; do
  echo "== $lane"
  record=$records/$lane began=$SECONDS result=ok
  verdict=$("lane_$lane") || { result=FAILED; failures=$((failures + 1)); }
  summary+=("$(printf '%-17s %-7s %4d s  %s' "$lane" "$result" $((SECONDS - began)) "$verdict")")
done

printf '\n'
printf '%s\n' "${summary[@]}"
echo "The lanes' output is in $records"
if ((failures > 0)); then
  echo "FAILED: $failures of ${#chosen[@]} lanes"
  exit 1
elif (($# > 0)); then
  echo "The named lanes passed. A release needs a run that names none."
else
  echo "Every lane passed."
fi
