#!/bin/bash
# `aimsfs record` as a command: what passes through it, and what it refuses.
. "$(dirname "$0")/mpi/lib.sh"

passes_through() {
	local status=0
	echo in | aimsfs record -- sh -c 'cat; echo err >&2; exit 7' >out 2>err || status=$?
	same "$status $(cat out) $(head -n 1 err)" "7 in err"
	grep -q 'no trace was written: sh made no MPI or PVM call' err
	[ ! -e trace.aims ]
	leaves_no_parts
}
check 'input, output and status pass through, and a program without MPI gets a message' passes_through

dies_alike() {
	# shellcheck disable=SC2016
	same "$(perl -e 'system @ARGV; print $? & 127' aimsfs record -- sh -c 'kill -USR1 $$')" "$(kill -l USR1)"
}
check "it dies of the command's signal" dies_alike

# signalled WRAPPER HOW...: each HOW sends one SIGUSR1 to the recorder $1, which leads its group. The command counts them.
# shellcheck disable=SC2016
signalled() {
	local recorder how sent=0
	rm -f end got
	setsid aimsfs record -- "$1" perl -e '$| = 1; $SIG{USR1} = sub { print "got\n" }; print "ready\n";
		for (1 .. 1200) { select undef, undef, undef, 0.05; last if -e "end" }' >got &
	recorder=$!
	at_exit touch "$PWD/end"
	limited sh -c 'until grep -qs ready got && pgrep -x -P "$1" cat; do sleep 0.05; done' - "$recorder"
	for how in "${@:2}"; do
		bash -c "$how" - "$recorder"
		limited sh -c 'until [ "$(grep -c got got)" -ge "$1" ]; do sleep 0.05; done' - $((++sent))
		sleep 0.5
		same "$how: $(grep -c got got)" "$how: $sent"
	done
	touch end
	wait "$recorder"
	refute pgrep -g "$recorder"
}
# shellcheck disable=SC2016
alone='kill -USR1 $1' group='kill -USR1 -- -$1'
check 'the command gets a signal once, whoever else gets it' \
	signalled env "$alone" "$group" "$alone" "$group" "$alone; $group"
check 'also if it has left our group' signalled setsid "$group" "$alone"

refuses_early() {
	must_fail 1 'cannot write no/such/t.aims: No such' aimsfs record -o no/such/t.aims -- touch ran
	must_fail 1 'it is a folder' aimsfs record -o . -- touch ran
	TMPDIR=/no/such must_fail 1 'set TMPDIR' aimsfs record -- touch ran
	[ ! -e ran ]
	must_fail 127 'cannot run no-such-command' aimsfs record -- no-such-command
	must_fail 2 'a command is needed' aimsfs record
	must_fail 2 'no option --bogus' aimsfs record --bogus true
	must_fail 2 'max-size lots: it takes a size' aimsfs record --max-size lots true
	leaves_no_parts
}
check 'a bad output, command or option gets one line before the run' refuses_early

keeps_earlier() {
	compile long
	echo precious >trace.aims
	record 1 ./long 1
	same "$(cat trace.1.aims) $(fact nodes)" "precious 1"
	leaves_no_parts
}
check 'an earlier trace is kept' under openmpi keeps_earlier

two_jobs() {
	compile endings
	limited aimsfs record -- sh -c "mpirun.$MPI -n 2 ./endings && mpirun.$MPI -n 2 ./endings"
	same "$(rows comm/matrix | awk '$1 != $2 { print $1, $2, $3 }' | xargs)" "0 1 20 1 0 20 2 3 20 3 2 20"
	same "$(rows comm/unmatched)" ""
}
for_each_mpi 'two jobs of one script follow each other in one trace' two_jobs

odd_places() {
	compile endings
	mkdir 'my tools' 'my tmp'
	cp -r "$BUILD/bin" "$BUILD/lib" 'my tools'
	TMPDIR="$PWD/my tmp" limited 'my tools/bin/aimsfs' record -- "mpirun.$MPI" -n 2 ./endings
	is_exact
}
check 'it works from a moved tree, with spaces in the paths' under openmpi odd_places

own_exports() {
	compile long
	record 1 -x ONE=1 ./long 1
	record 1 --mca mca_base_env_list ONE=1 ./long 1
	same "$(aimsfs cat trace.1.aims info | value nodes) $(fact nodes)" "1 1"
}
check "either of Open MPI's ways to export variables stays the job's to use" under openmpi own_exports

shows_only_its_doors() {
	same "$(nm -D --defined-only "$BUILD/lib/aimsfs/libaims.so" |
		awk '$3 !~ /^(aims_|__cyg_profile_func_|__gmon_start__$)/ { print $3 }' | xargs)" \
		"execl execle execlp execv execve execveat execvp execvpe fexecve popen posix_spawn posix_spawnp system"
	same "$(objdump -p "$BUILD/lib/aimsfs/libaims.so" | awk '$1 == "NEEDED" && $2 !~ /^(lib(c|m|dl|pthread|rt)\.|ld-)/')" ""
}
check 'the monitor brings no symbol and no library of its own into a job' shows_only_its_doors

# The reference is the manual's list, and the header as the compiler reads it.
covers_the_header() {
	echo '#include <mpi.h>' >all.c
	"mpicc.$MPI" -aux-info declared -fsyntax-only all.c
	awk '$4 == "extern" && $6 ~ /^MPI_([A-Z][a-z]|T_)/ { print $6 }' declared | sort -u >functions
	[ "$(wc -l <functions)" -gt 380 ]
	sed -n '/^\.Ss Calls that are not/,/^\.S[hs]/ s/^\.Fn \([^ ]*\).*/^\1(_c)?$/p' "$ROOT/man/aimsfs-record.1" |
		sed 's/\*/.*/' >untimed
	nm --defined-only "$BUILD/lib/aimsfs/libaims.so" | awk '{ print $3 }' | sort >wrapped
	same "$(comm -23 functions wrapped)" "$(grep -E -f untimed functions)"
}
for_each_mpi 'every function of mpi.h is timed, but for those that the manual lists' covers_the_header

sites() {
	local line
	line=$(grep -n 'MPI_Iprobe' "$ROOT/t/mpi/long.c" | cut -d: -f1)
	compile long
	site_of_iprobe() {
		record 1 ./long 1
		events | awk '$6 == "MPI_Iprobe" { print $11 }' | uniq
	}
	same "$(site_of_iprobe)" "long.c:$line"
	strip -g long
	[[ $(site_of_iprobe) == main+0x* ]]
	strip long
	[[ $(site_of_iprobe) == long+0x* ]]
	same "$(events | awk '$5 == "call" && $11 == "-"')" ""
}
check 'a site is a line, else a function, else an object' under openmpi sites

beside_another_tool() {
	cat >tool.c <<-'END'
		#include <mpi.h>
		#include <stdio.h>
		int MPI_Send(const void *b, int n, MPI_Datatype t, int to, int tag, MPI_Comm c)
		{ puts("the tool saw it"); return PMPI_Send(b, n, t, to, tag, c); }
	END
	"mpicc.$MPI" -shared -fPIC -o libtool.so tool.c
	"mpicc.$MPI" -w -o long "$ROOT/t/mpi/long.c" "$PWD/libtool.so"
	same "$(record 1 ./long 0)" "the tool saw it"
	same "$(events | awk '$6 == "MPI_Send" { print $5 }' | xargs)" "call send"
}
for_each_mpi "another tool's wrappers still run, and the call counts once" beside_another_tool

finish
