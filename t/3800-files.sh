#!/bin/bash
# What a program does with files, against strace and the files' sizes.
. "$(dirname "$0")/mpi/lib.sh"

SOURCES=$ROOT/t/files

# in_folder COMMAND...: in a folder of its own, under Open MPI if the command is for Python, which was built with that.
in_folder() {
	under "$([ "$1" = python ] && echo openmpi || echo mpich)" with_data "$@"
}

with_data() {
	cd -P . || return
	mkdir data
	"$@"
}

# spellings FLAG...: makes ./spellings.
spellings() {
	local built=$SCRATCH/spellings$*.$MPI
	[ -e "$built" ] || "mpicc.$MPI" -w -g -O1 "$@" -o "$built" "$SOURCES/spellings.c"
	cp "$built" spellings
}

# file op count bytes, for what lies in `data`.
recorded() {
	rows tally/io | awk -v data="$PWD/data" 'index($1, data) == 1 { print substr($1, length(data) - 3), $2, $3, $4 }' | sort
}

# The same from strace, which shows each descriptor's path as N</path>. A call's file is its first string or descriptor.
traced() {
	awk -v here="$PWD/" '
		BEGIN {
			count = split("open:open|openat|creat close:close read:p?readv?(64|2)? write:p?writev?(64|2)? seek:lseek " \
				"sync:f(data)?sync stat:(new)?[lf]?stat(at|x)?|f?access(at2?)? rename:rename(at2?)? " \
				"unlink:unlink(at)?|rmdir mkdir:mkdir(at)? truncate:f?truncate", kinds)
		}
		{
			op = ""
			for (i = 1; i <= count; i++)
				if (split(kinds[i], kind, ":") && $0 ~ "^(" kind[2] ")\\(")
					op = kind[1]
			arguments = substr($0, index($0, "(") + 1)
			folder = match(arguments, /^[A-Z_0-9]+<[^>]*>/) ? substr(arguments, index(arguments, "<") + 1) : ""
			sub(/>.*/, "", folder)
			split(arguments, quoted, "\"")
			file = op ~ /read|write/ || quoted[2] == "" ? folder : quoted[2] ~ /^\// ? quoted[2] : \
				(folder ? folder "/" : here) quoted[2]
			sub(/\/\.\//, "/", file)
			if (!op || index(file, here "data") != 1)
				next
			key = substr(file, length(here) + 1) " " op
			calls[key]++
			bytes[key] += op ~ /read|write/ && $NF ~ /^[0-9]+$/ ? $NF : 0
		}
		END { for (key in calls) print key, calls[key], bytes[key] }' | sort
}

# as_strace COMMAND...: strace watches a run that is not recorded.
as_strace() {
	need strace
	strace -o /dev/null true || skip "strace may not trace here"
	limited strace -y -s 0 -o calls "$@"
	traced <calls >expected
	grep ' write ' expected
	rm -r data
	mkdir data
	limited aimsfs record -- "$@"
	recorded | diff expected -
	same "$(rows tally/io | awk -v known="^($PWD/data|${OTHER_FILES:-$})" '$1 !~ known')" ''
}

in_c() {
	spellings "$@"
	as_strace ./spellings descriptors
}
check "C: operations and bytes by file equal strace's" in_folder in_c -U_FORTIFY_SOURCE
check 'likewise with _FORTIFY_SOURCE, large offsets, and slots bound at the start' \
	in_folder in_c -D_FORTIFY_SOURCE=2 -D_FILE_OFFSET_BITS=64 -fno-plt -Wl,-z,now

in_fortran() {
	need gfortran
	"mpif90.$MPI" -g -o units "$SOURCES/units.f90"
	as_strace ./units
}
check 'likewise gfortran' in_folder in_fortran

python() {
	/usr/bin/python3 -c 'import mpi4py' || skip "mpi4py is not installed"
	OTHER_FILES="/usr/|$SOURCES" as_strace /usr/bin/python3 -B "$SOURCES/objects.py"
}
check 'likewise Python' in_folder python

in_hdf5() {
	pkg-config --exists hdf5-serial || skip "HDF5 is not installed"
	# shellcheck disable=SC2046
	"mpicc.$MPI" -g -o hdf5 "$SOURCES/hdf5.c" $(pkg-config --cflags --libs hdf5-serial)
	as_strace ./hdf5
}
check 'likewise HDF5' in_folder in_hdf5

# whole_files COMMAND...: it writes each file once, and reads it once.
whole_files() {
	limited aimsfs record -- "$@"
	same "$(recorded | awk '$2 == "read" || $2 == "write" { print $1, $2, $4 }')" \
		"$(stat -c $'%n read %s\n%n write %s' data/*)"
}

in_stdio() {
	spellings "$@"
	whole_files ./spellings streams
	same "$(recorded | awk '$1 == "data/numbers" && $2 == "write" { print $3 }')" 20000
	[ "$(fact unseen-written)" -lt 4096 ]
}
check "stdio: the bytes equal the files' sizes" in_folder in_stdio -U_FORTIFY_SOURCE
check 'likewise with _FORTIFY_SOURCE' in_folder in_stdio -D_FORTIFY_SOURCE=2 -D_FILE_OFFSET_BITS=64 -fno-plt -Wl,-z,now

in_cxx() {
	need "mpicxx.$MPI"
	"mpicxx.$MPI" -o streams "$SOURCES/streams.cc"
	whole_files ./streams
}
check 'likewise C++ streams' in_folder in_cxx

beneath_mpi() {
	spellings -U_FORTIFY_SOURCE
	record 2 ./spellings mpi
	same "$(rows tally/io | cut -d ' ' -f 1-4)" 'data/mpi write 2 131072'
	[ "$(fact unseen-written)" -lt 4096 ]
}
for_each_mpi "what MPI-IO does beneath counts once, and MPI's own files not at all" with_data beneath_mpi

unseen() {
	spellings -U_FORTIFY_SOURCE
	record 2 ./spellings behind-libc
	fact unseen-written | awk '{ print; exit !($1 >= 6000000 && $1 < 6004096) }'
	[ "$(fact unseen-read)" -lt 65536 ]
}
check 'info tells of the bytes that went past libc' in_folder unseen

folds() {
	spellings -U_FORTIFY_SOURCE
	limited aimsfs record --no-source -- ./spellings many
	same "$(recorded | grep -E ' (write|seek) ')" \
		$'data/buffered write 500000 4000000\ndata/many seek 500000 0\ndata/many write 500000 500000'
	same "$(rows profile | awk '$1 ~ /^(write|lseek|fwrite)$/ { print $2 }')" $'500000\n500000\n500000'
	[ "$(stat -c %s trace.aims)" -lt 100000 ]
	events | awk '$5 == "call" && $4 == 0 { if ($1 < end - 2e-9) exit 1; end = $1 + $2 }'
	events | grep -E '\sdef\sprobe\s.*file-call=[1-9]'
}
check 'a million and a half calls that take turns fold into kilobytes, with exact counts' in_folder folds

without() {
	spellings -U_FORTIFY_SOURCE
	limited aimsfs record --without io -- ./spellings descriptors
	same "$(rows tally/io)$(fact unseen-written)" ''
	limited aimsfs record --summary -- ./spellings descriptors
	same "$(rows profile | awk '$1 == "write" { print $2, $8 }')" '50 6225'
}
check '--without io leaves files out, and --summary keeps their totals' in_folder without

polls() {
	spellings -U_FORTIFY_SOURCE
	limited aimsfs record -- ./spellings polls
	same "$(rows profile | awk '$1 == "usleep" { print $2, ($3 >= 0.1), $10 }')" '100 1 sleep'
	limited aimsfs record --fold -- ./spellings polls
	same "$(events | awk '$5 == "call" && $6 ~ /Iprobe|usleep/ { print $6, ($2 >= 0.099 || $6 == "usleep") }' | xargs)" \
		'MPI_Iprobe 1 usleep 1'
}
check 'sleeps are calls, and --fold takes those between polls into the polls' in_folder polls

hazards() {
	"mpicc.$MPI" -w -g -fno-builtin -pthread -o hazards "$SOURCES/hazards.c"
	limited ./hazards | cat >plain
	limited aimsfs record -- ./hazards | cat >recorded
	diff plain recorded
	[ -s in-handler ]
	same "$(rows tally/io | awk '$2 == "write" && $1 !~ /stream$/ { sub(/.*\//, "", $1); print $1, $3 }')" $'after 1\nown 20000'
	refute grep -E '/in-handler stat|/own close' <(rows tally/io)
	same "$(fact complete) $(fact warnings)" 'yes '
}
check 'handlers, malloc, children, cancellation and bad arguments: nothing changes, and nothing of theirs is recorded' \
	in_folder hazards

finish
