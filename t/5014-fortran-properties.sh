#!/bin/bash
# Random Fortran programs: probes change no output, and count as gcov does. SEEDS='FIRST LAST' tries others.
. "$(dirname "$0")/lib/harness.sh"
. "$ROOT/t/fixtures/xinstrument/lib.sh"
FC=(gfortran -std=legacy -w)
read -r first last <<<"${SEEDS:-1 2}"

# outcome COMMAND...: its output, and then its status.
outcome() {
	local status=0
	"$@" || status=$?
	echo "status $status"
}

# keeps_output FILE OPTION...: recorded or not, and with all regions left in order.
keeps_output() {
	xinstrument "${@:2}" "${FC[@]}" -O1 "$1" -o probed 2>notes
	same "$(matching -v 'DO CONCURRENT' notes)" ''
	outcome ./probed 2>/dev/null | cmp plain.out -
	outcome record ./probed | cmp plain.out -
	paths >paths.txt
	test -s paths.txt
}

# unchanged SEED LAYOUT FILE
unchanged() {
	need gfortran python3
	python3 "$FIXTURES/invent.py" "$1" "$2" >"$3"
	"${FC[@]}" "$3" -o plain
	outcome ./plain >plain.out 2>/dev/null
	keeps_output "$3" -k all
	xinstrument -q -l "$3" | awk -v seed="$1" 'BEGIN { srand(seed) } rand() < 0.5' >chosen
	keeps_output "$3" -s chosen
}

# "NAME COUNT" for the routines and "LINE COUNT" for the loops that ran.
by_gcov() {
	gcov -bt ./*.gcda | awk '
		$1 == "function" && $2 != "main" { sub(/^__m_MOD_|\..*/, "", $2); sub(/MAIN__/, "main", $2); print $2, $4 }
		/entered = 1/ { split($0, field, ":"); print field[2] + 1, field[1] + 0 }' | awk '$2 > 0' | sort -u
}

# A loop is entered directly from the routine or loop that has its text.
nests() {
	xinstrument -q -l "$1" | awk '
		{ at = index($0, $1); around[at + 2] = $1 ~ /routine|loop/ ? $2 : around[at] }
		$1 == "loop" { print around[at], $2 }' | sort >nested
	aimsfs cat trace.aims events | awk '$5 == "enter" { if ($6 ~ /@/) print at[n], $6; at[++n] = $6 } $5 == "leave" { n-- }' |
		sort -u | comm -23 - nested | diff /dev/null -
}

like_gcov() {
	need gfortran gcov python3
	rm -f ./*.gc??
	python3 "$FIXTURES/invent.py" "$1" tidy >tidy.f90
	"${FC[@]}" --coverage tidy.f90 -o plain
	outcome ./plain >plain.out 2>/dev/null
	by_gcov >expected
	keeps_output tidy.f90 -k routine,loop
	aimsfs cat trace.aims profile | awk '$10 == "region" { sub(/.*[:@]/, "", $1); print $1, $2 }' | sort | diff expected -
	nests tidy.f90
}

for seed in $(seq "$first" "$last"); do
	check "seed $seed: all probes, or a random half, change no output in free form" unchanged "$seed" free program.f90
	check "seed $seed: nor in fixed form" unchanged $((seed + 100000)) fixed program.f
	check "seed $seed: routines and loops count as gcov's do" like_gcov $((seed + 200000))
done

finish
