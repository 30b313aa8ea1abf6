# shellcheck shell=bash
# Records marathon.c under a limit, and holds the trace against the program's own counts.
. "$(dirname "${BASH_SOURCE[0]}")/lib.sh"
. "$ROOT/t/lib/windows.sh"

compile_marathon() {
	local built=$SCRATCH/marathon.$MPI
	[ -e "$built" ] || "mpicc.$MPI" -w -g -O1 -I"$BUILD/include" -o "$built" "$ROOT/t/mpi/marathon.c" \
		"$BUILD/lib/libaims-probes.a" -ldl
	cp "$built" marathon
}

# marathon OPTION RANKS ARGUMENT...: also writes to `largest` the most bytes that the parts were seen to have.
# shellcheck disable=SC2016
marathon() {
	local option=$1
	shift
	compile_marathon
	limited aimsfs record --no-throttle ${option:+"$option"} -- bash -c '
		"$@" & job=$!
		while kill -0 $job 2>/dev/null; do
			env -u LD_PRELOAD AIMSFS_KEEP_ENV=1 du -sB1 "$AIMSFS_FOLDER" 2>/dev/null
			sleep 0.05
		done | sort -n | tail -n 1 | cut -f 1 >largest' job "mpirun.$MPI" -n "$1" ./marathon "${@:2}" 2>said
}

has_exact_totals() {
	same "$(sums comm/matrix)" "$(sed -n 's/^matrix //p' counts.*)"
	same "$(sums profile | awk '$1 ~ /^(MPI_(I?recv|Recv|[IB]send|Waitall|Allreduce)|exchange|solve)$/ { print $1, $2 }' | sort)" \
		"$(awk '$1 == "calls" { sum[$2] += $3 } END { for (name in sum) print name, sum[name] }' counts.* | sort)"
	same "$(sums tally/io | awk '$1 ~ /log$/ && $2 == "write" { print $3, $4 }')" \
		"$(awk '$1 == "writes" { sum += $2 } END { print sum, 10 * sum }' counts.*)"
}
