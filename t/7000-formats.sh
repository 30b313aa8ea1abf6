#!/bin/bash
# Every format of several traces, each taken by another project's reader where one exists.
. "$(dirname "$0")/lib/harness.sh"
. "$ROOT/t/convert/lib.sh"
. "$ROOT/t/pvm/programs.sh"

# make_trace NAME MAKER...: in a folder of its own, with its event lines.
make_trace() {
	mkdir "$1"
	cd "$1"
	"${@:2}"
	aims_events trace.aims >events
}

enter() {
	[ -e "$1/events" ] || skip "there is no such trace"
	need "$PYTHON"
	cd "$1"
}

# holds NAME FORMAT FILE [NEEDED...]: the filter and the file agree, and the reader finds the trace in them.
holds() {
	enter "$1"
	local needed
	for needed in "${@:4}"; do
		case $needed in
		python3-*) $PYTHON -c "import ${needed#*-}" 2>/dev/null || skip "$needed is not installed" ;;
		*) need "$needed" ;;
		esac
	done
	aimsfs cat trace.aims "convert/$3" >"$3"
	atopg -f "$2" <events | cmp - "$3"
	$PYTHON "$HERE/readers.py" "$3" events
}

pvm_reads_pablo() {
	enter "$1"
	[ -r "$SHARED/tools/sddf-count.c" ] || skip "$SHARED/tools is absent"
	[ -x ../sddf-count ] || cc -o ../sddf-count "$SHARED/tools/sddf-count.c" -lpvmtrc -lpvm3 || skip "pvm-dev is not installed"
	../sddf-count <pablo.sddf >count
	same "$(tail -n 1 count)" "$(awk '!/^#/ && !($5 == "def" && $6 == "path")' events | wc -l)"
}

otf2_holds() {
	enter "$1"
	need_otf2
	atopg -f otf2 -o otf2 trace.aims
	$PYTHON "$HERE/readers.py" otf2/traces.otf2 events
}

# The order of a line's attributes is not kept, nor are the numbers of paths, so each is spelled out.
sorted_attrs() {
	LC_ALL=C gawk -v OFS='\t' '{
		count = split($12, pairs, ",")
		for (i = 1; i <= count; i++)
			if ($5 == "def" && $6 == "path" && pairs[i] ~ /^path=/) {
				number = substr(pairs[i], 6)
				pairs[i] = ""
			} else if (pairs[i] ~ /^path=/ || $6 == "path" && pairs[i] ~ /^parent=/) {
				pairs[i] = "(" frames[substr(pairs[i], index(pairs[i], "=") + 1)] ")"
			}
		$12 = ""
		for (i = asort(pairs); i; i--)
			$12 = $12 "," pairs[i]
	}
	$5 == "def" && $6 == "path" { frames[number] = $11 $12; next }
	1'
}

survives_otf2() {
	enter "$1"
	need_otf2
	local file
	for file in profile comm/matrix; do
		diff <(aimsfs cat trace.aims "$file") <(aimsfs cat otf2 "$file")
	done
	diff <(sorted_attrs <events) <(aimsfs cat otf2 events | sorted_attrs)
	same "$(aimsfs cat otf2 info | value left-out)" 0
}

# converts NAME MAKER...: all checks of one trace.
converts() {
	check "$1: the trace is made" make_trace "$@"
	check "$1: pablo.sddf holds each line" holds "$1" pablo pablo.sddf
	check "$1: PVM's reader takes pablo.sddf whole" pvm_reads_pablo "$1"
	check "$1: paragraph.trf holds the messages, none received before it is sent" holds "$1" paragraph paragraph.trf
	check "$1: upshot.alog holds the states and messages" holds "$1" upshot upshot.alog
	check "$1: pj_dump finds the states, links and values" holds "$1" paje trace.paje pj_dump
	check "$1: chrome.json holds the slices and flows" holds "$1" chrome chrome.json jq
	check "$1: protoc finds the slices and flows" holds "$1" perfetto perfetto.pftrace protoc
	check "$1: protoc finds the calls and samples of each path in profile.pprof" holds "$1" pprof profile.pprof protoc
	check "$1: VTK finds the field in avs.inp" holds "$1" avs-inp avs.inp python3-vtkmodules
	check "$1: PyMOL finds the field in avs.fld" holds "$1" avs-fld avs.fld python3-pymol
	check "$1: explorer.lat holds the field" holds "$1" explorer explorer.lat
	check "$1: otf2-print finds the regions, messages and transfers" otf2_holds "$1"
	check "$1: the round trip through OTF2 keeps profile, matrix and events" survives_otf2 "$1"
}

cut_from() {
	enter "../$1"
	aimsfs cat trace.aims "$2/convert/trace.aims" >"$OLDPWD/trace.aims"
	cd "$OLDPWD"
}

converts everything invented everything
converts window cut_from everything time/2.2ms-14.2ms/only/0-1
converts paths invented paths
converts untidy invented untidy
converts hostile hostile
converts pvm invented pvm
converts recorded-pvm recorded_pvm groups operations
converts changing-group recorded_pvm groups changing
converts lammps lammps
finish
