#!/bin/bash
# Several traces in one tree.
. "$(dirname "$0")/lib/harness.sh"
. "$ROOT/t/lib/tree.sh"

mkdir old new
ring 2 10 | aimsfs pack -o old/run.aims
ring 3 10 | aimsfs pack -o new/run.aims
ring 4 10 | aimsfs pack -o run-2.aims
ring 5 10 | aimsfs pack -o diff.aims
ring 6 10 | aimsfs pack -o bare
traces=(old/run.aims new/run.aims run-2.aims diff.aims bare)

each_has_a_folder() {
	same "$(aimsfs cat "${traces[@]}" {run,run-3,run-2,diff-2,bare}/info | value nodes | xargs)" '2 3 4 5 6'
	aimsfs cat old/run.aims time/13us-/only/1/profile | cmp - <(aimsfs cat "${traces[@]}" run/time/13us-/only/1/profile)
	same "$(aimsfs cat "${traces[@]}" {run,bare}/raw/info | value nodes | xargs)" '2 6'
}
check 'each trace has a folder of its own, whatever its name' each_has_a_folder

pairs_are_listed() {
	same "$(aimsfs ls "${traces[@]}" diff | xargs)" 'bare diff-2 run run-2 run-3'
	same "$(aimsfs ls "${traces[@]}" diff/run | xargs)" 'bare diff-2 run-2 run-3'
	must_fail 1 'no trace is called c' aimsfs ls "${traces[@]}" diff/run/c
	must_fail 1 'no such entry' aimsfs cat "${traces[@]}" profile
	must_fail 1 'no such entry' aimsfs ls bare diff
	must_fail 1 'missing.aims: No such file' aimsfs cat bare missing.aims log
}
check 'diff/ lists the pairs, and only where there are several' pairs_are_listed

mount_is_the_same() {
	mounted "${traces[@]}" t
	local file
	same "$(find t -mindepth 1 -maxdepth 1 -printf '%P\n' | sort)" "$(aimsfs ls "${traces[@]}" | sort)"
	for file in README run-3/events bare/raw/profile scaling diff/run/bare/profile diff/run/bare/profile.csv; do
		aimsfs cat "${traces[@]}" "$file" | cmp - "t/$file"
	done
}
check 'the mount and aimsfs cat reach the same files' mount_is_the_same

finish
