#!/bin/bash
# Several traces: diff/, scaling, models and predict/.
. "$(dirname "$0")/lib/harness.sh"

invent() {
	awk "$(cat "$ROOT/t/fixtures/invent.awk") BEGIN { $2 }" | aimsfs pack -o "$1.aims"
}

# Six regions, one after another, each off by up to 2% in each run. `output` is on node 0 alone.
invent_size() {
	invent "p$1" "p = $1; seed = 7919 * p; noise(); log2 = log(p) / log(2)
		count = split(\"flat strong tree root sort output\", names)
		split(3 \" \" 0.5 + 64 / p \" \" 1 + 0.5 * log2 \" \" 0.4 * sqrt(p) \" \" 0.01 * p * log2 \" \" 0.0001 * p * p, times)
		for (i = 1; i <= count; i++) {
			time = times[i] * (1 + 0.02 * noise())
			for (n = 0; n < (names[i] == \"output\" ? 1 : p); n++)
				region(n, names[i], \"a.c:\" i, now, now + time)
			now += time
		}"
}

row() {
	awk -v name="$1" '$1 == name { $1 = ""; print substr($0, 2) }'
}

invent a 'grid(4, 2, 2, 0.1, 0.02)'
invent b 'grid(4, 2, 2, 0.03, 0.03); region(0, "extra", "b.c:1", 0.3, 0.31)'
invent c 'grid(8, 0, 7, 0.02, 0.02)'
for size in 4 8 16 32 64 128; do
	invent_size $size
done
SIZES=(p{64,4,8,16,32,128}.aims)

differs_by_name() {
	aimsfs cat a.aims b.aims diff/a/b/profile | tee table
	same "$(awk 'NR > 1 { printf "%s ", $1 }' table)" 'MPI_Allreduce smooth extra '
	same "$(row smooth <table)" '40 40 1.600000000 1.200000000 -0.400000000 -25.00 1.600000000 1.200000000'
	same "$(row extra <table)" '0 1 0.000000000 0.010000000 0.010000000 - 0.000000000 0.010000000'
	same "$(aimsfs cat a.aims b.aims diff/b/a/profile.json | jq '.[0].change')" 2.4
}

differs_by_site_and_wait() {
	same "$(aimsfs cat a.aims b.aims diff/a/b/sites | row grid.c:120)" \
		'MPI_Allreduce 40 40 2.400000000 0.000000000 -2.400000000 -100.00'
	same "$(aimsfs cat a.aims b.aims diff/a/b/waits | awk 'NR > 1 { printf "%s %s %s %g, ", $1, $2, $3, $8 }')" \
		'wait-nxn 0 grid.c:120 -0.8, wait-nxn 1 grid.c:120 -0.8, wait-nxn 3 grid.c:120 -0.8, '
}

sums_up() {
	aimsfs cat a.aims b.aims diff/a/b/summary | tee said
	grep -qF 'b takes 310 ms where a takes 1 s: 69% less, so it is 3.23 times faster.' said
	grep -qF 'waiting (wait-nxn) falls from 600 ms to 0 s' said
	grep -qF 'smooth falls from 400 ms to 300 ms' said
	aims-diagnose a.aims >/dev/null || skip 'built without CLIPS'
	grep -q '^Only in a: .*uneven work on node 2' said
	aimsfs cat a.aims b.aims diff/b/a/summary | grep '^New in a: .*uneven work on node 2'
	aimsfs cat a.aims a.aims diff/a/a-2/summary | tee said
	grep -q 'about the same' said
	grep -q '^Still in a-2, after 60% in a' said
}

# sampled NAME PLAN [PHASE STEPS]: see the fixture.
sampled() {
	awk -f "$ROOT/t/fixtures/sampled.awk" -v PLAN="$2" -v TICK=4 -v PHASE="${3:-1}" -v STEPS="${4:-100}" |
		sort -s -k1,1n -k3,3n | aimsfs pack -o - >"$1.aims"
}

changed_routines() {
	aimsfs cat before.aims after.aims diff/before/after/summary | tee said >&2
	sed -n '/^Sampled routines/,/^$/ s/^  //p' said
}

# Steps of 12 and 16 ms keep time with the tick, so that counting samples makes eos 4 ms longer, or 8, or none.
names_the_routine() {
	local phase
	for phase in 0.5 1.5 2.5 3.5; do
		sampled before 'force:8:8 eos:2:2 sum' "$phase"
		sampled after 'force:8:8 eos:6:6 sum' "$phase"
		same "$(changed_routines | sed 's/ at [^ ]*//; s/, from.*//')" 'eos() rises by 400 ms'
	done
	aimsfs cat before.aims after.aims diff/after/before/summary | grep 'eos().* falls by 400 ms'
	same "$(aimsfs cat before.aims after.aims diff/before/after/profile | row force | cut -d ' ' -f 1,2)" '- -'
}

# In steps of 12 ms the tick gives `force` two samples of three, or only one, by its phase alone.
says_nothing_of_chance() {
	sampled before 'force:6:6 eos:6:6 sum' 1
	sampled after 'force:6:6 eos:6:6 sum' 3
	same "$(aimsfs cat before.aims after.aims diff/before/after/profile | row force | cut -d ' ' -f 5)" -0.800000000
	same "$(changed_routines)" ''
	refute grep -E '^  (force|eos)' said
	# Nodes in step are hit in the same routine by the same tick, so seven samples on each are seven, and not fourteen.
	sampled before 'force:9.9:9.9 sum' 1
	sampled after 'force:9.6:9.6 eos:0.3:0.3 sum' 1
	same "$(changed_routines)" ''
	sampled before 'force:8:8 eos:2:2 sum' 1 3
	sampled after 'force:8:8 eos:3:3 sum' 1 3
	same "$(changed_routines)" ''
}

names_several_routines() {
	sampled before 'force:9.1:9.1 eos:2:2 io:3:3 sum' 1 400
	sampled after 'force:5.1:5.1 eos:5:5 io:3:3 sum' 1 400
	changed_routines >told
	same "$(awk '{ print $1, $4, $6 }' told)" $'force() falls about\neos() rises about'
	awk '{ exit !(NR > 1 || $7 > 1.5 && $7 < 1.7) }' told
	sampled before 'force:9.1:9.1 solve/a:1:1 solve/b:1:1 solve/c:1:1 sum' 1 400
	sampled after 'force:9.1:9.1 solve/a:2:2 solve/b:2:2 solve/c:2:2 sum' 1 400
	same "$(changed_routines | sed 's/ at [^ ]*//; s/, from.*//')" 'solve() rises by 1.2 s'
}

# Each node draws its samples at random: `flat` 1 s of them, `root` the square root of the nodes, and `rare` next to none.
sampled_laws() {
	local size
	for size in 2 4 8 16 32; do
		invent "s$size" "p = $size; seed = 7919 * p; noise(); split(\"flat root rare\", names); span = 1 + sqrt(p) / 2
			for (n = 0; n < p; n++) {
				for (i = 1; i <= 3; i++)
					define(0, n, \"path\", \"routine=\" names[i] \",path=\" i)
				for (t = 0; t < span; t += 0.004) {
					i = t == 0 && n % 4 == 0 ? 3 : (noise() + 1) / 2 * span < 1 ? 1 : 2
					line(t, 0, n, \"sample\", names[i], \"-\", \"-\", \"-\", \"-\", \"-\", \"period=4000000,path=\" i)
				}
			}"
	done
	same "$(aimsfs cat s{2,4,8,16,32}.aims models | awk 'NR > 1 && $1 != "(run)" { printf "%s %s, ", $1, $2 }')" \
		'root p^(1/2), flat 1, '
	aimsfs cat s{2,4,8,16,32}.aims predict/64 | row root | awk '{ print; exit !($2 < 4 && 4 < $3 && $5 == "-") }'
}

scales() {
	same "$(aimsfs cat c.aims a.aims scaling | awk '{ $1 = $1; print }')" '#nodes span speedup efficiency trace computation
4 1.000000000 1.000 1.000 a 1.000
8 0.200000000 5.000 2.500 c 1.000'
}

recovers_laws() {
	same "$(aimsfs cat "${SIZES[@]}" models | awk 'NR > 1 && $1 != "(run)" { printf "%s %s, ", $1, $2 }')" \
		'output p^2, sort p*log2(p), root p^(1/2), tree log2(p), flat 1, strong p^-1, '
}

# On 256 nodes the laws give 3, 0.75, 5, 6.4, 20.48 and 6.5536 s.
predicts() {
	aimsfs cat "${SIZES[@]}" predict/256 | tee table
	awk 'BEGIN { split("flat 3 256 strong 0.75 256 tree 5 256 root 6.4 256 sort 20.48 256 output 6.5536 1", truth) }
		function near(a, b) { return a > 0.95 * b && a < 1.05 * b }
		{
			for (i = 1; i in truth; i += 3)
				good += $1 == truth[i] && near($2, truth[i + 1]) && $3 <= truth[i + 1] && truth[i + 1] <= $4 &&
					$4 < 1.5 * $3 && near($5, truth[i + 1] * truth[i + 2]) && $6 == truth[i + 2]
		}
		END { exit good != 6 }' table
}

# On p nodes, one region sleeps for 8 / p s and another for p / 4 s. On 16, that is 4.5 s.
predicts_sleeping_regions() {
	local size
	for size in 2 3 4 6 8; do
		awk -v p="$size" 'function region(name, from, time) {
				printf "%.9f 0 %d 0 enter %s\n%.9f %.9f %d 0 call nanosleep\n", from, n, name, from, time, n
				printf "%.9f 0 %d 0 leave %s\n", from + time, n, name
			}
			BEGIN { for (n = 0; n < p; n++) { region("shared", 0, 8 / p); region("census", 8 / p + 1e-6, p / 4) } }' |
			sort -s -g -k 1,1 | aimsfs pack -o "sleep$size.aims"
	done
	aimsfs cat sleep{2,3,4,6,8}.aims predict/16 | row '(run)' | awk '{ print; exit !($1 > 4.45 && $1 < 4.55) }'
}

predicts_left_out_span() {
	aimsfs cat p{4,8,16,32,64}.aims predict/128 | row '(run)' |
		awk -v span="$(aimsfs cat p128.aims info | value span)" '{ print; exit !($1 > 0.9 * span && $1 < 1.1 * span) }'
}

refuses_to_guess() {
	local file
	for file in models predict/64; do
		aimsfs cat p{4,8,16,32,32}.aims "$file" | tee said
		grep -q 'too few sizes.* 5 .* have 4 (4, 8, 16, 32)' said
		same "$(wc -l <said)" 1
	done
}

refuses_bad_sizes() {
	local size
	for size in 0 -1 1.5 many 99999999999999999999; do
		must_fail 1 'number of nodes' aimsfs cat "${SIZES[@]}" "predict/$size"
	done
}

serves_mount() {
	mounted "${SIZES[@]}" mnt
	cmp mnt/models <(aimsfs cat "${SIZES[@]}" models)
	cmp mnt/predict/1000.csv <(aimsfs cat "${SIZES[@]}" predict/1000.csv)
	same "$(ls mnt/predict)" README
	grep -q 'runs on 8 nodes against 4' mnt/diff/p4/p8/summary
}

check 'diff/a/b/profile has both sides, by change' differs_by_name
check 'so have sites and waits' differs_by_site_and_wait
check 'the summary says what changed, and which findings came and went' sums_up
check 'it names the one sampled routine that changed, with the exact difference' names_the_routine
check 'it names none where the tick, or chance, explains the samples' says_nothing_of_chance
check 'it names routines that change both ways, and the caller of several that change alike' names_several_routines
check 'sampled routines get growth laws, unless their samples are few' sampled_laws
check 'scaling gives speed-up and efficiency' scales
check 'growth laws are recovered from runs with 2% noise, the worst first' recovers_laws
check 'predict/N is within 5% of the laws, and its range holds them' predicts
check 'the span of a size that was left out is predicted within 10%' predicts_left_out_span
check 'sleeps grow with the regions that make them' predicts_sleeping_regions
check 'too few sizes get a message' refuses_to_guess
check 'predict/ takes only numbers of nodes' refuses_bad_sizes
check 'a mount serves the same files' serves_mount
finish
