#!/bin/bash
# The tests' own helpers: a test must not be able to pass by accident.
. "$(dirname "$0")/lib/harness.sh"

# verdict COMMANDS: what a script says of a check that runs them.
verdict() {
	printf '. %q\nbody() { %s; }\ncheck title body\n' "$ROOT/t/lib/harness.sh" "$1" >script
	ONLY='' bash script >tap
	sed -n 's/ 1 - title.*//p' tap
}

# shellcheck disable=SC2016 # the inner script expands them
fails_on_hidden_status() {
	local body
	for body in 'same "$(false)" ""' 'same "$(false | cat)" ""' 'same "$(sh -c "kill -SEGV \$\$")" ""' \
		'cmp <(false) <(true)' 'refute grep word <(false)' 'local a=$(false)' 'same "$(false; true)" ""' \
		'for a in $(false); do :; done' 'same "$(matching word absent)" ""' 'yes | head -n 1'; do
		same "$body: $(verdict "$body")" "$body: not ok"
	done
}
check 'a command that fails inside a substitution fails its test' fails_on_hidden_status

# shellcheck disable=SC2016
passes_what_is_meant() {
	same "$(verdict 'same "$(yes | head -n 1)" y')" ok
	same "$(verdict 'same "$(echo a | matching b)" ""')" ok
	same "$(verdict 'same "$(false || echo a)" a')" ok
}
check 'but not a writer whose reader has had enough, nor a search that may find nothing' passes_what_is_meant

fails_if_nothing_ran() {
	mkdir -p tree/t/unit
	cp "$ROOT/t/run.sh" tree/t
	printf '#!/bin/sh\necho "ok 1 - title # SKIP reason"; echo 1..1\n' >tree/t/1-skips.sh
	chmod +x tree/t/1-skips.sh
	refute env -u WITHOUT tree/t/run.sh >said
	grep -qx '0 passed, 0 failed, 1 skipped' said
}
check 'a run in which every test is skipped fails' fails_if_nothing_ran

finish
