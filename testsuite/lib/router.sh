# shellcheck shell=bash
# Makes the test's own network namespace a router between two more, `near` (10.9.1.2) and `far` (10.9.2.2).
# The way to `near` is the bridge `switch`.

sysctl -q net.ipv6.conf.default.disable_ipv6=1 net.ipv4.ip_forward=1
modprobe -a veth bridge
trap 'ip netns delete near; ip netns delete far' EXIT
ip -batch - <<'END'
netns add near
netns add far
link add switch address 02:00:00:00:01:01 type bridge mcast_snooping 0
link add to_near type veth peer name near0 address 02:00:00:00:01:02 netns near
link add to_far address 02:00:00:00:02:01 type veth peer name far0 address 02:00:00:00:02:02 netns far
link set to_near master switch up
link set to_far up
link set switch up
address add 10.9.1.1/24 dev switch
address add 10.9.2.1/24 dev to_far
END
for side in near:1 far:2; do
    ip -netns "${side%:*}" -batch - <<END
link set ${side%:*}0 addrgenmode none
link set ${side%:*}0 up
address add 10.9.${side#*:}.2/24 dev ${side%:*}0
route add default via 10.9.${side#*:}.1
END
done
# Frames pass once the kernel has noticed the carrier.
wait_for sh -c 'bridge link show dev to_near | grep -q forwarding && ip link show switch | grep -q "state UP"'
