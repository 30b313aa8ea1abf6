#!/bin/bash
# Bash's completion, typed into a real terminal.
. "$(dirname "$0")/lib/harness.sh"
. "$ROOT/t/lib/tree.sh"

ring 12 2 | aimsfs pack -o ring.aims
cp ring.aims other.aims

# typed LINE...: the words that aimsfs gets, with ^ for a Tab. The time limit on listing is noted, and not kept.
typed() {
	need python3
	limited "$ROOT/t/tools/type.py" \
		". '$BUILD/share/bash-completion/completions/aimsfs'; RUNS=$PWD; timeout() { echo \"\${*: -1}\" >>listed; \"\${@:5}\"; }" \
		"${@//^/$'\t'}" >got
}

commands_and_options() {
	typed 'aimsfs um^' 'aimsfs mount --fore^' 'aimsfs record -o ri^--no-thr^' 'aimsfs record -- xinstrumen^--no-thr^'
	diff got - <<-'END'
		umount
		mount|--foreground
		record|-o|ring.aims|--no-throttle
		record|--|xinstrument|--no-thr
	END
}
check 'commands, options, files, and the command to record' commands_and_options

paths() {
	mkdir profile
	cp ring.aims 'no suffix'
	touch local-file
	# shellcheck disable=SC2016
	typed 'aimsfs cat ri^nod^11/ev^inf^' 'aimsfs ls -l no\ suffix com^' 'aimsfs cat $RUNS/ring.aims profil^' \
		'aimsfs cat ring.aims whatif/latency=2us,cpu@1=2/tun^wai^' 'aimsfs cat ring.aims other.^diff/r^o^' \
		'aimsfs cat ring.aims info loca^' 'aimsfs cat missing.aims inf^'
	diff got - <<-END
		cat|ring.aims|nodes/11/events|info
		ls|-l|no suffix|comm/
		cat|$PWD/ring.aims|profile
		cat|ring.aims|whatif/latency=2us,cpu@1=2/tune/waits
		cat|ring.aims|other.aims|diff/ring/other/
		cat|ring.aims|info|loca
		cat|missing.aims|inf
	END
}
check 'paths inside one trace or several, and inside views' paths

makes_no_view() {
	rm -f listed
	typed 'aimsfs cat ring.aims corrected/time/0-9/nodes/11^pro^' 'aimsfs cat ring.aims only/3/nodes/^'
	diff got - <<-'END'
		cat|ring.aims|corrected/time/0-9/nodes/11/profile
		cat|ring.aims|only/3/nodes/3/
	END
	same "$(xargs <listed)" './nodes/ ./nodes/11/ ./only/3/nodes/'
}
check "a view's nodes are offered without making the view" makes_no_view

# shellcheck disable=SC2016
names_stay_text() {
	local name='$(id>ran);`id>ran`=a:b'\''"!x*~&é' folder=tune/tree/computing/
	printf '%s\n' "0 0 0 0 enter $name - - - - - -" "2 0 0 0 leave $name - - - - - -" | aimsfs pack -o odd.aims
	typed "aimsfs cat odd.aims $folder\\\$^su^" "aimsfs cat odd.aims '$folder\$^su^" "aimsfs cat odd.aims \"$folder\\\$^su^"
	same "$(uniq -c got | tr -s ' ')" " 3 cat|odd.aims|$folder$name/summary"
	[ ! -e ran ]
}
check 'a name from a trace stays text, bare or inside either quote' names_stay_text

finish
