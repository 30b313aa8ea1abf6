#!/bin/bash
# What must hold for the replay of any run, tried on random ones. SEEDS=N tries more of them.
. "$(dirname "$0")/lib/harness.sh"

# for_runs PROPERTY OPTIONS...: tries the property on run.aims, for each seed and each set of the simulator's options.
for_runs() {
	local property=$1 options seed
	shift
	for options; do
		for seed in $(seq "${SEEDS:-5}"); do
			echo "simulate $seed $options"
			rm -f run.aims
			# shellcheck disable=SC2086 # several options
			"$BUILD/t/simulate" "$seed" $options | aimsfs pack -o run.aims
			$property
		done
	done
}

show() {
	limited aimsfs cat run.aims "$@"
}

# Nanoseconds, so that sums are exact.
total() {
	awk -v column="$1" '!/^#/ { sub(/\./, "", $column); sum += $column } END { printf "%.0f\n", sum }'
}

span() {
	show "${1:-.}/info" | value span | total 1
}

is_causal() {
	same "$(show "$1/comm/messages" | awk '!/^#/ && $2 < $1')" ""
	same "$(show "$1/tune/coverage" | value backward)" 0
}

# Each thread's events in order, without their times and without what correcting takes out.
course() {
	show "$1/events" | awk '!/^#/ && $5 != "flush" && $6 != "probe" { $1 = $2 = ""; print }' | sort -s -k1,1n -k2,2n
}

keeps_the_run() {
	is_causal "$1"
	cmp <(course .) <(course "$1")
	cmp <(show comm/messages | cut -f 3- | sort) <(show "$1/comm/messages" | cut -f 3- | sort)
}

corrects() {
	keeps_the_run corrected
	cmp <(show events | aims-pc) <(show corrected/events)
	cmp <(show corrected/corrected/events) <(show corrected/events)
}
check 'corrected/ is causal, keeps order and messages, equals aims-pc, and has nothing more to correct' \
	for_runs corrects probes 'probes skew' 'probes threads' 'probes skew killed'

leaves_alone() {
	cmp <(show events) <(show corrected/events)
}
check 'corrected/ changes nothing in a causal run without probe costs' for_runs leaves_alone '' threads killed

never_lengthens() {
	[ "$(span corrected)" -lt "$(span)" ]
}
check 'taking the monitor out shortens a run' for_runs never_lengthens probes

adds_up() {
	local waits
	waits=$(show tune/waits | total 5)
	[ "$waits" -gt 0 ]
	same "$(show tune/causes | total 6)" "$waits"
	same "$(show tune/critpath | total 6)" "$(span)"
	same "$(show tune/tree/summary | grep -E '^(late|wait|early|wrong|lock)-' | total 2)" "$waits"
}
check 'causes sum to waits, and the critical path to the span' \
	for_runs adds_up '' 'probes threads' skew killed scrambled 'scrambled skew threads killed'

explains() {
	same "$(show tune/causes | awk '$5 == "unknown"')" ""
	same "$(show tune/tree/summary | total 2)" "$(show tally/nodes | total 2)"
	same "$(show tune/coverage | grep -cE '^(un|partial|backward).* 0$')" 6
	show tune/efficiency | awk 'NR <= 5 && !($2 > 0 && $2 <= 1) { exit 1 }'
}
check 'in a whole run every wait has a cause, every moment a use, and efficiencies lie in (0, 1]' for_runs explains ''

waits_fit_calls() {
	awk 'NR == FNR { if ($5 == "call") inside[$3, $6] += $2; next }
		!/^#/ && $6 != "MPI_Iprobe" && (inside[$2, $6] -= $5) < -1e-10 { exit 1 }' <(show events) <(show tune/waits)
}
check 'waits never exceed their calls' for_runs waits_fit_calls '' skew

predicts_itself() {
	cmp <(show events) <(show whatif/cpu=1/events)
}
check 'whatif/cpu=1/ is the run' for_runs predicts_itself probes threads killed

predicts_possible_runs() {
	local settings
	for settings in latency=50us,bandwidth=10MB net=ideal latency=0,overhead=0,cpu@1=9 balance=all eager=0 eager=1GB,cpu=0.1; do
		keeps_the_run "whatif/$settings"
	done
}
SEEDS=${SEEDS:-3} check 'every prediction is causal, and keeps order and messages' \
	for_runs predicts_possible_runs probes 'threads skew' killed

# The spans under these settings never fall, and the last is above the first.
rises() {
	local settings
	for settings; do
		span "whatif/$settings"
	done >spans
	sort -c -n spans
	[ "$(head -n 1 spans)" -lt "$(tail -n 1 spans)" ]
}

slower_is_longer() {
	rises net=ideal latency={0,300ns,1us,3us,1ms}
	rises bandwidth={1TB,2GB,1GB,500MB,1MB}
	rises overhead={0,100ns,1us,1ms}
	rises cpu={100,1.01,1,0.99,0.1}
	rises cpu@1={2,1,0.1} cpu@1=0.1,cpu@r1=0.5
}
SEEDS=${SEEDS:-3} check 'a slower network or CPU never shortens a run' for_runs slower_is_longer '' threads killed

ends() {
	local view
	for view in . corrected whatif/balance=all,eager=0,latency=9us time/1ms-2ms only/1- time/1ms-/corrected; do
		show "$view"/tune/{waits,causes,critpath,efficiency,coverage,model,facts,tree/summary} >/dev/null
	done
}
SEEDS=${SEEDS:-3} check 'lost lines, cut views and dead nodes stop nothing' \
	for_runs ends 'scrambled probes' 'scrambled skew threads killed' killed

finish
