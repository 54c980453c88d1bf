#!/usr/bin/env bash
# Run under `unshare --net --mount`. Joins this namespace to one with an allowed and a forbidden
# server, runs the hook with the given arguments, and prints what can be reached before and after.
set -euo pipefail
hook=$1
shift

unshare --net sleep 600 &
far=$!
trap 'kill $far ${server:-}' EXIT
while [[ $(readlink "/proc/$far/ns/net") == "$(readlink /proc/$$/ns/net)" ]]; do sleep 0.01; done
there() { nsenter --net="/proc/$far/ns/net" "$@"; }

ip link add name near type veth peer name far netns "$far"
ip link set lo up
ip address add 192.0.2.1/24 dev near
ip address add 2001:db8::1/64 dev near nodad
ip link set near up
for host in 2 3; do
    there ip address add "192.0.2.$host/24" dev far
    there ip address add "2001:db8::$host/64" dev far nodad
done
there ip link set far up
nsenter --net="/proc/$far/ns/net" "$GOLDREF_PYTHON" "$(dirname "$0")/far_servers.py" >/dev/null 2>&1 &
server=$!

echo "127.0.0.1 localhost" >hosts
printf 'nameserver 192.0.2.3\noptions timeout:3 attempts:1\n' >resolv.conf
mount --bind hosts /etc/hosts
mount --bind resolv.conf /etc/resolv.conf

reached() {
    for target in "-4 allowed.test" "-6 allowed.test" "-4 192.0.2.3" "-6 [2001:db8::3]"; do
        if curl -sg --noproxy '*' --max-time 20 "${target% *}" "http://${target#* }" >/dev/null; then echo -n "$target, "; fi
    done
    if getent hosts forbidden.test >/dev/null; then echo -n DNS; fi
    echo
}
curl -sg --noproxy '*' --retry 20 --retry-delay 1 --retry-all-errors 'http://[2001:db8::3]' >/dev/null
reached
ip neighbour flush all
for _ in first second; do "$hook" "$@" >&2 || echo refused; done
reached
