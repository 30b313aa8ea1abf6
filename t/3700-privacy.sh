#!/bin/bash
# Nothing that is written is more readable than what it holds or replaces, and no secret is kept.
. "$(dirname "$0")/mpi/lib.sh"
umask 022

modes() {
	stat -c %a "$@" | xargs
}

# A program of 40 lines, each of which says its number. It has one site, in line 20.
make_program() {
	{
		echo '#include <mpi.h>'
		printf '/* line %d. */\n' {2..19}
		echo 'int main(void) { MPI_Init(0, 0); MPI_Barrier(MPI_COMM_WORLD); return MPI_Finalize(); } /* line 20. */'
		printf '/* line %d. */\n' {21..40}
	} >own.c
	"mpicc.$MPI" -g -o own own.c
}

sources() {
	make_program
	local job=(-- "mpirun.$MPI" -n 1 ./own)
	limited aimsfs record -o public.aims "${job[@]}"
	chmod 600 own.c
	limited aimsfs record -o private.aims "${job[@]}"
	limited aimsfs record -o bare.aims --no-source "${job[@]}"
	same "$(modes public.aims private.aims bare.aims)" "644 600 644"
	aimsfs cat private.aims view/index.html >page.html
	same "$(modes page.html) $(grep -o 'line [0-9]*\. ' page.html | tr -dc '0-9\n' | sort -nu | xargs)" "600 $(echo {15..25})"
}
check 'a private source makes a private trace and page, which has only the lines near its sites' under openmpi sources

invent() {
	echo 0 1 0 0 call MPI_Barrier | aimsfs pack -o "$1"
	chmod "$2" "$1"
}

replaces() {
	make_program
	local empty
	empty=$(mktemp)
	limited aimsfs record -o "$empty" -- "mpirun.$MPI" -n 1 ./own
	invent t.aims 640
	echo 0 2 0 0 call MPI_Barrier | aimsfs pack -o t.aims
	same "$(modes "$empty" t.aims t.1.aims)" "600 640 640"
}
check 'a trace is as private as the file that it replaces' under openmpi replaces

derived() {
	invent t.aims "$1"
	echo 'a log' >log
	aimsfs pack -o packed t.aims
	aimsfs pack -o - <t.aims >piped
	aimsfs cat t.aims events >lines
	aimsfs pack -o repacked lines
	atopg -f chrome t.aims >json
	aimsfs cat t.aims info >>log
	same "$(modes packed piped lines repacked json log)" "$1 $1 $1 $1 $1 644"
	aimsfs analyze t.aims
	same "$(find "$XDG_CACHE_HOME/aimsfs" -perm /077)" ""
	aimsfs ls t.aims convert/otf2 | grep -q otf2 || return 0
	atopg -f otf2 -o archive t.aims
	aimsfs pack -o imported archive
	same "$(find archive imported -type f -printf '%m\n' | sort -u) $(modes archive)" "$1 $2"
}
check 'what is made of a private trace is private' under openmpi derived 600 700
check "likewise of one that is its group's" under openmpi derived 640 750
check 'and what is made of a public one is public' under openmpi derived 644 755

other_group() {
	invent t.aims 640
	chgrp $(($(id -g) + 1)) t.aims || skip "there is no second group"
	aimsfs pack -o packed t.aims
	same "$(modes packed)" 600
}
check 'another group does not get to read it' under openmpi other_group

through_the_mount() {
	invent t.aims 600
	mounted t.aims tree
	cp tree/profile copied
	same "$(modes tree tree/comm tree/profile copied)" "700 700 600 600"
}
check 'the mount shows the modes of its trace, and cp keeps them' under openmpi through_the_mount

secrets() {
	make_program
	echo "exec mpirun.$MPI -n 1 ./own" >job
	limited aimsfs record -- sh job -x 'API_KEY=s1 s2' -x HOME -x MY_TOKEN ./app --export=ALL,dbPassword=s3 -genv AWS_SECRET s4 \
		--token s5 https://me:s6@host/path --keyframes=10 --passes 3 -c 'A_KEY="s7 s8" ./app --password s9 -n 2'
	same "$(fact command)" "sh job -x 'API_KEY=***' -x HOME -x MY_TOKEN ./app '--export=ALL,dbPassword=***' -genv AWS_SECRET '***' \
--token '***' 'https://me:***@host/path' --keyframes=10 --passes 3 -c 'A_KEY=*** ./app --password *** -n 2'"
}
check 'the values of secrets are masked in the command, and nothing else' under openmpi secrets

finish
