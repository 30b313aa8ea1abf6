#!/bin/bash
# atopg's options, convert/ through the mount, and values worked out on paper.
. "$(dirname "$0")/lib/harness.sh"
. "$ROOT/t/convert/lib.sh"
invented everything

wrong_calls() {
	must_fail 2 'must name one of pablo, paragraph' atopg trace.aims
	must_fail 2 'not vampir' atopg -f vampir trace.aims
	must_fail 2 'needs -o FOLDER' atopg -f otf2 trace.aims
	must_fail 2 'is for -f otf2' atopg -f paje -o out trace.aims
	atopg --help | grep perfetto
}
check "a wrong call exits 2 and says what is valid" wrong_calls

bad_outputs() {
	must_fail 1 'cannot write' atopg -f pablo trace.aims >/dev/full
	need_otf2
	mkdir full
	touch full/mine
	must_fail 1 'full is not empty' atopg -f otf2 -o full trace.aims
	must_fail 1 'cannot make the folder no/where' atopg -f otf2 -o no/where trace.aims
}
check "an output that cannot be written gets one line" bad_outputs

archive_in_mount() {
	need_otf2
	mounted trace.aims mount
	otf2-print -Werror mount/convert/otf2/traces.otf2 >in-place
	cp -r mount/convert/otf2 copy
	otf2-print -Werror copy/traces.otf2 | cmp - in-place
	same "$(grep -c '^ENTER' in-place)" "$(awk '$5 == "call" || $5 == "enter"' mount/events | wc -l)"
	atopg -f otf2 -o saved <mount/events
	diff -r saved copy
	refute test -e mount/convert/otf2/traces/00.evt
	same "$(find "$TMPDIR" -mindepth 1)" ""
	chmod -R u+w copy
}
check "otf2/ is readable in place and after cp -r, and equals atopg's" archive_in_mount

own_format() {
	aimsfs cat trace.aims convert/trace.aims | cmp - trace.aims
	aimsfs cat trace.aims only/1/convert/trace.aims >small.aims
	aimsfs check small.aims
	cmp <(aimsfs cat small.aims events) <(aimsfs cat trace.aims only/1/events)
	atopg -f aims trace.aims | cmp - trace.aims
}
check "trace.aims is the view as a trace" own_format

picl_on_paper() {
	atopg -f paragraph >got <<-'END'
		1 0 0 0 enter solve
		2 3 0 0 call MPI_Sendrecv
		2 0 0 0 send MPI_Sendrecv 1 7 100 world
		5 0 0 0 recv MPI_Sendrecv 1 8 200 world
		6 5 0 0 leave solve
		1 0.5 1 0 call MPI_Recv
		1.5 0 1 0 recv MPI_Recv 0 7 100 world
		3 1 1 0 call MPI_Isend
		3 0 1 0 send MPI_Isend 0 8 200 world - req=4
		4 1 1 0 call MPI_Wait
		5 0 1 0 done MPI_Wait - - - - - req=4
		5 1 1 0 call MPI_Bcast
		5 0 1 0 coll MPI_Bcast 0 - 0 world - in=64
	END
	diff - <(sort -s -k4,4n got) <<-'END'
		-3 -901 1.000000 0 0 0
		-3 0 1.000000 0 0 0
		-3 -21 2.000000 0 0 3 2 100 7 1
		-4 -21 2.000000 0 0 0
		-3 -52 2.000000 0 0 2 2 8 1
		-4 -52 5.000000 0 0 3 2 200 8 1
		-4 0 6.000000 0 0 0
		-4 -901 6.000000 0 0 0
		-3 -901 1.000000 1 0 0
		-3 -52 1.000000 1 0 2 2 7 0
		-4 -52 2.000000 1 0 3 2 100 7 0
		-3 -27 3.000000 1 0 3 2 200 8 0
		-4 -27 4.000000 1 0 1 2 4
		-3 -31 4.000000 1 0 1 2 4
		-4 -31 5.000000 1 0 0
		-3 -785 5.000000 1 0 3 2 -1 0 -1
		-4 -785 6.000000 1 0 1 2 64
		-4 -901 6.000000 1 0 0
	END
}
check "PICL records are as on paper, with an early receive moved up to its send" picl_on_paper

cycle() {
	printf '%s\n' '1 0 0 0 recv - 1 0 8' '2 0 0 0 send - 1 0 8' '1 0 1 0 recv - 0 0 8' '2 0 1 0 send - 0 0 8' >cycle
	must_fail 1 'cycle of receives' atopg -f paragraph cycle
}
check "messages that cannot be put in order are refused for ParaGraph" cycle

pprof_on_paper() {
	need protoc
	atopg -f pprof "$HERE/paths.events" | protoc --decode=Profile -I"$HERE" "$HERE/pprof.proto" >decoded
	# 13 calls, and 9 samples: 30 ms in calls, and 25.5 ms sampled outside them.
	same "$(awk '$1 == "value:" { sum[n++ % 4] += $2 } END { print sum[0], sum[1], sum[2], sum[3] }' decoded)" \
		'13 9 29500000 55500000'
}
check "pprof's time is that of the calls and of the samples outside them" pprof_on_paper

page_without_definitions() {
	aims-plot -f index.html "$HERE/paths.events" | grep -o '"shapes":\[[^}]*' >shapes
	grep -F '["mark"' shapes
	refute grep -F '"def"' shapes
}
check "the page does not list the definitions of paths as events" page_without_definitions

no_events() {
	: >nothing
	local format
	for format in pablo paragraph avs-fld avs-inp explorer upshot paje perfetto pprof; do
		atopg -f "$format" nothing >/dev/null
		echo '1 0 0 0 mark only' | atopg -f "$format" >one
		refute grep -aiwE 'nan|inf' one
	done
	same "$(atopg -f chrome nothing | jq -c .traceEvents)" '[]'
}
check "a trace with no events, or with no length, converts" no_events

examples() {
	need_otf2
	"$ROOT/t/tools/examples.py" "$ROOT/man/atopg.1"
	test -s run.pftrace -a -s two.paje -a -s run.trf
}
check "the manual's examples run" examples

finish
