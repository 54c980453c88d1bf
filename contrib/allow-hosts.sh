#!/bin/sh
# Closes all outgoing traffic but that to the given hosts, for a harness that ignores `allowed_hosts`.
#
#   allow-hosts.sh --task tasks/NAME/task.toml
#   allow-hosts.sh HOST_OR_ADDRESS_OR_RANGE...
#
# Run it as root in the task's network namespace, before the program under test starts, and keep
# NET_ADMIN from that program. Names are resolved now and pinned in /etc/hosts, and then DNS is closed
# too, since queries can carry data out. If anything fails, the network is left closed.
set -euf
chain=GOLDREF
mark='# pinned by allow-hosts.sh'

fail() {
    echo "allow-hosts.sh: $1" >&2
    exit 1
}

# Replaces our chain in one step. $1 is 4 or 6, $2 the addresses to allow, $3 what becomes of DNS.
apply() {
    tables=iptables
    [ "$1" = 4 ] || tables=ip6tables
    {
        printf '*filter\n:%s - [0:0]\n' "$chain"
        "$tables" -C OUTPUT -j "$chain" 2>/dev/null || echo "-I OUTPUT -j $chain"
        printf -- "-A $chain -p %s --dport 53 -j $3\n" udp tcp
        # Docker's resolver is on loopback, and on a port of its own once the packet is translated.
        [ "$1" = 6 ] || echo "-A $chain -d 127.0.0.11 -j $3"
        echo "-A $chain -o lo -j RETURN"
        # Without router and neighbour discovery, IPv6 reaches nobody.
        [ "$1" = 4 ] || printf -- "-A $chain -p ipv6-icmp --icmpv6-type %s -j RETURN\n" 133 135 136
        for address in $2; do
            case $1:$address in
            4:*:*) ;;
            4:* | 6:*:*) echo "-A $chain -d $address -j RETURN" ;;
            esac
        done
        printf -- '-A %s -j REJECT\nCOMMIT\n' "$chain"
    } | "$tables-restore" --noflush
}

close() {
    apply 4 "$1" "$2" || return
    [ ! -e /proc/net/if_inet6 ] || apply 6 "$1" "$2"
}

# In a container the file is a mount, and can only be written in place.
pin() {
    others=$(grep -vF "$mark" /etc/hosts || true)
    printf '%s\n%s' "$others" "$1" >/etc/hosts
}

hosts_of_task() {
    tr -d '\r' <"$1" | awk '
        { sub(/#.*/, "") }
        /^[ \t]*\[/ && !is_open { is_ours = /^[ \t]*\[environment\]/ }
        is_ours && sub(/^[ \t]*allowed_hosts[ \t]*=/, "") { is_open = 1 }
        is_open { is_open = !/\]/; gsub(/[][,"\047]/, " "); print }'
}

case ${1:--h} in
--task) ;;
-*) fail "give hosts, or --task and a task.toml; nothing was changed" ;;
esac

trap 'close "" REJECT' EXIT
close "" RETURN || fail "cannot set the rules; run it as root, with iptables and ip6tables installed"

hosts=$*
if [ "${1:-}" = --task ]; then
    [ -r "${2:-}" ] || fail "cannot read the task.toml after --task"
    hosts=$(hosts_of_task "$2")
    [ -n "$hosts" ] || echo "allow-hosts.sh: $2 has no allowed_hosts under [environment]" >&2
fi

pin ""
allowed=
pins=
for host in $hosts; do
    case $host in
    \*.*) fail "$host cannot be resolved; list the names below it" ;;
    -* | *[!A-Za-z0-9.:/-]*) fail "$host is not a name, an address or a range" ;;
    *:* | */*) allowed="$allowed $host" && continue ;;
    *[A-Za-z]*) ;;
    *) allowed="$allowed $host" && continue ;;
    esac
    addresses=$(getent ahosts "$host" | awk '{ print $1 }' | sort -u)
    [ -n "$addresses" ] || fail "$host has no address; check its spelling, and the resolver"
    for address in $addresses; do
        allowed="$allowed $address"
        pins="$pins$address $host $mark
"
    done
done

pin "$pins"
close "$allowed" REJECT || fail "cannot allow$allowed; check those addresses"
trap - EXIT
echo "allow-hosts.sh: open only to loopback$allowed"
