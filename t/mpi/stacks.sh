# shellcheck shell=bash
# For the tests of paths and samples, after lib.sh.

# alone COMMAND...: records one rank without a launcher, with $OPTIONS.
alone() {
	# shellcheck disable=SC2086 # several options
	OMPI_MCA_ess_singleton_isolated=1 OMPI_MCA_pml=ob1 OMPI_MCA_btl=self limited aimsfs record ${OPTIONS:-} -- "$@"
}

# one.so and two.so: enter(function, number) calls the function, from frames of different names and sizes.
make_plugins() {
	cat >plugin.c <<-'END'
		static void NAME(void (*function)(int), int number) { volatile char room[SIZE]; function(number); room[0] = 0; }
		void enter(void (*function)(int), int number) { NAME(function, number); }
	END
	gcc -g -O2 -shared -fPIC -DNAME=in_one -DSIZE=16 -o one.so plugin.c
	gcc -g -O2 -shared -fPIC -DNAME=in_two -DSIZE=64 -o two.so plugin.c
}

# paths_of NAME: for each such call, its frames as ROUTINE@SITE or `runtime`, outermost first.
paths_of() {
	all_events | awk -v name="$1" '
		function attr(key) { return match("," $12, "," key "=[^,]*") ? substr($12, RSTART + length(key) + 1, RLENGTH - length(key) - 2) : "" }
		$5 == "def" && $6 == "path" {
			path[attr("path")] = (attr("parent") ? path[attr("parent")] ";" : "") (attr("code") == "runtime" ? "runtime" : attr("routine") "@" $11)
		}
		$5 == "call" && $6 == name { print path[attr("path")] }'
}

# sampled PATTERN [THREAD-PATTERN]: the seconds of the samples whose stacks match.
sampled() {
	all_events | awk -v pattern="$1" -v thread="${2:-.}" '$5 == "sample" && $4 ~ thread && match($12, /,period=[0-9]+/) {
		period = substr($12, RSTART + 8, RLENGTH - 8)
		sum += substr($12, 7, RSTART - 7) ~ pattern ? period : 0
	} END { print sum / 1e9 }'
}

most_common() {
	sort | uniq -c | sort -n | awk 'END { print $2 }'
}

# near SECONDS REFERENCE: the kernel looks at the timer only when its tick finds the thread running. On busy cores that
# can be rare, and a sample then brings along time from before.
near() {
	awk -v got="$1" -v wanted="$2" 'BEGIN { print got, "for", wanted; exit !(got >= wanted / 2 && got <= wanted * 1.5) }'
}
