#!/bin/bash
# aims.h and its run time: regions, marks and counts, chosen and throttled, and in balance however a program ends.
. "$(dirname "$0")/lib/harness.sh"
. "$ROOT/t/fixtures/xinstrument/lib.sh"
LINK=(-I"$BUILD/include" -L"$BUILD/lib" -laims-probes -ldl)
cc -g -O1 -pthread "$FIXTURES/api.c" "${LINK[@]}" -o api

moments() {
	aimsfs cat trace.aims events | awk '$5 == "mark" || $5 == "count" { print $5, $6, $12 }' | paste -sd ,
}

lines() {
	aimsfs cat trace.aims events | awk -v kind="$1" -v name="$2" '$5 == kind && $6 == name { n++ } END { print n + 0 }'
}

by_name() {
	same "$(./api names)" '0 1'
	same "$(record ./api names)" '1 1'
	same "$(paths | paste -sd ,)" 'all\040steps 1,all\040steps/step0 2,all\040steps/step0/forgotten 2,'\
'all\040steps/step1 1,all\040steps/step1/forgotten 1'
	same "$(moments)" "count residual value=-1.1,count residual value=0.30000000000000004,count residual value=1e+300,\
count cells value=-42,mark done -"
	grep 'region never was left while it was not open' record.err
}
check 'regions, marks and counts have the names that the program gave' by_name

at_their_lines() {
	local call name
	record ./api names
	for call in 'enter forgotten' 'count cells' 'mark done'; do
		name=${call#* }
		same "$(aimsfs cat trace.aims events | awk -v call="$call" '$5 " " $6 == call { print $11 }' | uniq)" \
			"api.c:$(grep -n -m 1 "aims_${call% *}(\"$name\"" "$FIXTURES/api.c" | cut -d : -f 1)"
	done
}
check 'and their sites are the lines of the calls' at_their_lines

chosen() {
	record --regions 'step*,forgotten' --exclude-regions step1 ./api names
	same "$(paths | xargs)" 'forgotten 1 step0 2 step0/forgotten 2'
	same "$(lines mark 'done')" 1
}
check 'regions are chosen when recording' chosen

throttled() {
	record ./api threads
	same "$(calls tiny) $(calls rare) $(calls thread)" '300000 100000 2'
	paths >paths.txt
	same "$(awk '{ print $1 }' paths.txt | xargs) $(value rare <paths.txt)" 'rare thread thread/tiny 100000'
	# An entry during which the thread loses its core is long, and brings a few thousand more back.
	[ "$(value thread/tiny <paths.txt)" -ge 200000 ]
	[ "$(value thread/tiny <paths.txt)" -le 250000 ]
	same "$(aimsfs cat trace.aims info | value throttled)" tiny
	grep 'throttled.*: tiny; --no-throttle' record.err
}
check 'a short and frequent region is throttled, keeps its count, and is reported' throttled

# between LOW VALUE HIGH
between() {
	echo "$*"
	awk -v low="$1" -v value="$2" -v high="$3" 'BEGIN { exit !(low <= value && value <= high) }'
}

longest() {
	aimsfs cat trace.aims events | awk -v name="$1" '$5 == "leave" && $6 == name && $2 > most { most = $2 } END { print most }'
}

grows() {
	record ./api grows >timed
	same "$(calls once) $(calls outer) $(calls inner) $(calls slightly)" '200001 150001 1 160000'
	between 0.18 "$(longest once)" "$(value once <timed)"
	between 0.18 "$(longest outer)" "$(value outer <timed)"
	paths >paths.txt
	same "$(value outer/inner <paths.txt)" 1
	between 109000 "$(value slightly <paths.txt)" 160000
}
check 'a throttled region that grows is seen again, with its time' grows

# A million entries at 500 microseconds a thousand are half of this run's second.
throttled_cost() {
	record ./api threads
	aimsfs cat trace.aims events >recorded
	grep -E $'\tdef\tprobe\t.*throttled=[1-9]' recorded
	cat >run <<-END
		0 0 0 0 def probe - - - - - call=0,line=0,region=0,throttled=500000
		0 0 0 0 count tiny - - - - - skipped=1000000
		1 0 0 0 mark end
	END
	aimsfs cat run corrected/info tune/diagnosis >said
	same "$(value removed <said) $(value removed-probes <said)" '0.500000000 0.500000000'
	tr '\n' ' ' <said | grep 'Recording itself takes about 50%.*inlining'
}
check 'the cost of throttled probes is measured, stated and removed' throttled_cost

unthrottled() {
	record --no-throttle ./api threads
	same "$(paths | xargs)" 'rare 100000 thread 2 thread/tiny 300000'
	same "$(cat record.err)" ''
}
check '--no-throttle keeps all' unthrottled

summed() {
	record --summary ./api threads
	same "$(calls tiny) $(calls rare) $(lines enter tiny) $(lines count tiny)" '300000 100000 0 2'
}
check '--summary keeps only the counts' summed

killed() {
	record ./api killed || same $? 137
	same "$(calls tiny) $(lines enter last) $(lines leave last)" '123456 1 0'
}
check 'kill -9 loses no count, and leaves open the region that it met' killed

forks() {
	record ./api forks
	same "$(paths | xargs)" 'parent 1 parent/after 1'
}
check 'a forked child leaves its parent in peace' forks

signals() {
	record ./api signals
	paths >paths.txt
	same "$(calls after)" 7
}
check 'signal handlers may have regions, and may jump out of probes' signals

timer_wrapper() {
	parses_c
	printf '%s\n' '#include <aims.h>' 'void stop(void) { aims_leave("phase"); }' 'void work(void) {}' \
		'int main(void) { aims_enter("phase"); work(); stop(); work(); }' >wrapper.c
	xinstrument -k routine gcc wrapper.c -o wrapper
	record ./wrapper
	same "$(paths | xargs)" 'main 1 main/phase 1 main/phase/stop 1 main/phase/work 1 main/work 1'
}
check 'a region that is left from an instrumented routine ends after it' timer_wrapper

# A sample comes every 4 ms of processor time, however busy the machine is.
sampled() {
	printf '%s\n' '#include <aims.h>' '#include <time.h>' \
		'int main(void) { aims_enter("all"); while (clock() < CLOCKS_PER_SEC / 5) continue; return 0; }' >spins.c
	cc spins.c "${LINK[@]}" -o spins
	record --sample 250 ./spins
	aimsfs cat trace.aims tally/lines | awk '$4 ~ /^main/ { count += $2 } END { print count; exit count < 10 }'
	refute grep SIGURG <(aimsfs cat trace.aims info)
}
check 'a thread that begins with a region is sampled' sampled

header() {
	need "$1"
	printf '#include <aims.h>\nint main(void)\n{\n%s\n%s\n}\n' \
		'void (*enter)(const char *) = aims_enter; enter("a"); aims_count("n", 1); aims_mark("m");' \
		'aims_leave("a"); return !aims_recording();' >header.c
	"$@" -pedantic-errors -Wall -Wextra -Wshadow -Wconversion -Werror header.c "${LINK[@]}" -o header
	record ./header
	same "$(paths) $(moments)" 'a 1 count n value=1,mark m -'
	sed -i 's/void (\*enter).* enter(/aims_enter(/' header.c
	"$@" -Wall -Wextra -Werror -DAIMS_DISABLE -I"$BUILD/include" header.c -o header
	refute record ./header
}
check 'aims.h serves C89, and AIMS_DISABLE needs no library' header gcc -std=c89
check 'and C++' header g++ -std=c++98 -O2
check 'and clang' header clang -std=c17 -O2

binding() {
	need gfortran
	printf '      %s\n' "INCLUDE 'aimsf.h'" 'CHARACTER(20) NAME' "NAME = 'solve'" 'CALL AIMS_ENTER(NAME)' \
		"CALL AIMS_COUNT('i', 3)" "CALL AIMS_COUNT('k', 2_8**40)" "CALL AIMS_COUNT('r', 0.5)" \
		"CALL AIMS_COUNT('d', 0.1D0)" "CALL AIMS_LEAVE('solve')" "IF (AIMS_RECORDING()) CALL AIMS_MARK('on')" \
		END >"binding.$1"
	gfortran -std=f2008 -Wall -Werror "binding.$1" "${LINK[@]}" -o binding
	./binding
	record ./binding
	same "$(paths) $(moments)" \
		'solve 1 count i value=3,count k value=1099511627776,count r value=0.5,count d value=0.1,mark on -'
}
check 'the Fortran binding, in fixed form' binding f
check 'and in free form' binding f90

# The loader puts the second library where the first was.
reloads() {
	local name
	for name in alpha gamma; do
		echo "void $name(void) {} void run(void) { $name(); }" >"$name.c"
		cc -g -shared -fPIC -finstrument-functions -o "$name.so" "$name.c"
	done
	cat >host.c <<-'END'
		#include <dlfcn.h>
		int main(int argc, char **argv)
		{
			for (int i = 1; i < argc; i++) {
				void *library = dlopen(argv[i], RTLD_NOW);
				((void (*)(void))dlsym(library, "run"))();
				dlclose(library);
			}
			return 0;
		}
	END
	cc -g -finstrument-functions -o host host.c "${LINK[@]}"
	record ./host ./alpha.so ./gamma.so ./gamma.so
	same "$(paths | paste -sd ,)" 'main 1,main/run 3,main/run/alpha 1,main/run/gamma 2'
	aimsfs cat trace.aims events >listed
	refute grep -E 'alpha.*gamma\.c|gamma.*alpha\.c' listed
}
check 'a library that is loaded where another was has its own names' reloads

# A barrier has two lines, and the live file holds 8,192.
first_probe_comes_late() {
	local barriers
	need mpicc mpirun
	mpicc "$FIXTURES/late.c" "${LINK[@]}" -o late
	for barriers in 4020 4050; do
		record mpirun -n 1 ./late "$barriers"
		same "$(calls MPI_Barrier) $(calls late) $(calls weight)" "$barriers 1 0"
	done
}
check 'weighing the first probe leaves no lines, also just before a flush' first_probe_comes_late

finish
