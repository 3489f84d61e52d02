#!/usr/bin/env bash
# Builds the image with buildah, runs it twice on one volume, and sends a message through it.
#
# It needs root, Go, and Debian's buildah, iproute2, procps and curl, but no Docker engine and no registry:
# the Go base image is made from the local toolchain. It runs in a network namespace of its own,
# so the image's ports are free and the build can reach nothing.
set -euo pipefail
script=$(realpath "$0")
cd "$(dirname "$script")/.."

if [[ ${1:-} != --isolated ]]; then
  go mod download
  exec unshare --net "$script" --isolated
fi
ip link set lo up

export BUILDAH_ISOLATION=chroot
work=$(mktemp -d)
chmod 755 "$work"
runner=

buildah() { command buildah --storage-driver vfs --root "$work/storage" --runroot "$work/run" "$@"; }

step() { echo "== $*"; }

fail() {
  echo "FAILED: $*" >&2
  tail -n 30 "$work"/*.log >&2
  exit 1
}

# The gateway is the last of a chain of processes under buildah.
gateway_pid() {
  local pid=$runner child
  while child=$(pgrep --oldest --parent "$pid"); do pid=$child; done
  echo "$pid"
}

clean_up() {
  if [[ $runner ]]; then
    kill -KILL "$(gateway_pid)" 2>/dev/null || true
    wait "$runner" || true
  fi
  rm -rf "$work"
}
trap clean_up EXIT

# await WHAT COMMAND... tries for 30 s.
await() {
  local what=$1 deadline=$((SECONDS + 30))
  shift
  until "$@" >/dev/null 2>&1; do
    ((SECONDS < deadline)) || fail "waited in vain for $what"
    sleep 0.1
  done
}

# The base has what the Dockerfile uses of the official image: Go, a shell, mkdir and the CA roots.
make_base() {
  local root=$work/base container
  mkdir -p "$root"/{bin,tmp,usr/local}
  cp -rL "$(go env GOROOT)" "$root/usr/local/go"
  cp -L /bin/sh /bin/mkdir "$root/bin/"
  ldd /bin/sh /bin/mkdir | grep -o '/[^ ]*\.so[^ ]*' | sort -u | xargs cp -L --parents -t "$root" /etc/ssl/certs/ca-certificates.crt
  container=$(buildah from scratch)
  buildah add --quiet "$container" "$root" /
  buildah config --env PATH=/usr/local/go/bin:/bin --env GOPATH=/go --env GOCACHE=/cache --env GOPROXY=off "$container"
  buildah commit --quiet --rm "$container" localhost/go-base
}

setting() { buildah inspect --type image --format "$1" localhost/baton; }

# words FIELD prints a list from the image's configuration, an item a line.
words() { setting "{{range .Docker.Config.$1}}{{println .}}{{end}}" | grep .; }

healthy() { buildah run "$container" -- "${health_check[@]:1}"; }

start() {
  buildah run "$container" -- "${command[@]}" >"$work/$1.log" 2>&1 </dev/null &
  runner=$!
  await "the $1 run to be ready" grep '"message":"ready"' "$work/$1.log"
}

stop() {
  kill -TERM "$(gateway_pid)"
  wait "$runner" || fail "exit status $? after SIGTERM"
  runner=
}

credential() { sed -n "s/^  $1  *//p" "$work/first.log" | grep . || fail "the first run printed no $1"; }

delivered() { curl -fsS -u "app:$password" "http://$outside:8080/v1/messages/$id" | grep '"state":"delivered"'; }

step "Make the Go base image"
make_base >/dev/null

step "Build the image"
buildah build --pull-never --format docker --build-arg GO_IMAGE=localhost/go-base --build-arg VERSION=v0.0.0-test \
  --volume "$(go env GOMODCACHE):/go/pkg/mod:ro" --volume "$(go env GOCACHE):/cache" \
  --tag localhost/baton . >"$work/build.log" 2>&1 || fail "the build"
container=$(buildah from --pull-never localhost/baton)
mapfile -t command < <(words Entrypoint && words Cmd)
mapfile -t health_check < <(words Healthcheck.Test)

step "Look inside"
files=$(buildah mount "$container")
grep -q "BEGIN CERTIFICATE" "$files/etc/ssl/certs/ca-certificates.crt" || fail "no CA roots"
[[ $(setting '{{.Docker.Config.Volumes}}') == */data* ]] || fail "no data volume"
# The image has no libraries, so only a static binary runs.
[[ $(buildah run "$container" -- baton version) == "baton v0.0.0-test "* ]] || fail "the binary does not run, or has lost its version"
! healthy >/dev/null 2>&1 || fail "the health check passes with no gateway"

step "First run"
start first
healthy >/dev/null || fail "the health check"
(($(ps -o uid= -p "$(gateway_pid)") != 0)) || fail "it runs as root"
grep -q SIMULATED "$work/first.log" || fail "the simulated carrier is not labelled"
password=$(credential password)
smpp_password=$(credential "SMPP password")
token=$(credential "admin token")

# A listener that is bound to 127.0.0.1 alone, and so closed to the world outside a container, does not answer here.
outside=127.0.0.2
curl -fsS -o /dev/null -H "Authorization: Bearer $token" "http://$outside:8081/admin/actors" || fail "the admin listener"
(: <>"/dev/tcp/$outside/2775") || fail "the SMPP listener"

step "Fetch what the binary carries"
fetch() { curl -fsS -o /dev/null -H "Authorization: Bearer $token" "http://$outside:$1"; }
while read -r file; do
  fetch "8081/console/$file" || fail "the console's $file"
done < <(find ingress/console/page -type f -printf '%P\n')
fetch 8080/openapi.json || fail "the OpenAPI document"
fetch "8081/admin/usage?from=today&to=today&tz=Europe/Berlin" || fail "time zones"

step "Send a message with the line that it printed"
id=$(bash -c "curl -sS $(credential curl)" | sed -n 's/.*"id":"\([^"]*\)".*/\1/p' | grep .) || fail "the message was not accepted"
await "the message to be delivered" delivered
stop

step "Second run"
start second
delivered >/dev/null || fail "the password or the message did not outlast the first run"
stop
! grep -qF -e "$password" -e "$smpp_password" -e "$token" -e whsec_ "$work/second.log" || fail "the second run printed a secret"

echo "ok: the image ($(du -sm "$files" | cut -f1) MB) delivered $id"
