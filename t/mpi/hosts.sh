# shellcheck shell=bash
# Hosts made of namespaces. Source it after lib.sh.

# Matched messages that arrive more than 5 ms before they leave.
backwards() {
	rows "$1" | awk '$2 < $1 - 0.005' | wc -l
}

# complaints FILE: a job's standard error. Open MPI's launcher races its own remote shell to set that one's process
# group, and warns when it loses. It does so without the monitor too, and no harm comes of it.
complaints() {
	matching -v 'plm:rsh: Warning: setpgid(.*) failed in parent' "$1"
}

new_host() {
	unshare -n -u sleep 300 &
	host=$!
	at_exit kill "$host"
	until [ "$(readlink "/proc/$host/ns/net")" != "$(readlink /proc/self/ns/net)" ]; do sleep 0.05; done
	nsenter -t "$host" -n -u sh -c "hostname 10.7.0.$1 && ip link set lo up"
}

# wire_two_hosts: 10.7.0.1 and 10.7.0.2, in the namespaces of the processes $FIRST_HOST and $SECOND_HOST.
wire_two_hosts() {
	need ip nsenter
	unshare -m -T -n true || skip "namespaces are not available"
	new_host 1 && FIRST_HOST=$host
	new_host 2 && export SECOND_HOST=$host
	nsenter -t "$FIRST_HOST" -n ip link add wire type veth peer name wire netns "$SECOND_HOST"
	nsenter -t "$FIRST_HOST" -n sh -c 'ip address add 10.7.0.1/24 dev wire && ip link set wire up'
	nsenter -t "$SECOND_HOST" -n sh -c 'ip address add 10.7.0.2/24 dev wire && ip link set wire up'
}
