# shellcheck shell=bash
# What the tests of other tools' formats share. A maker writes trace.aims in the current folder.
HERE=$ROOT/t/convert

# The readers are Debian's modules, which only Debian's Python sees.
export PYTHON=/usr/bin/python3
export PYTHONDONTWRITEBYTECODE=1

aims_events() {
	aimsfs cat "$1" events
}

invented() {
	aimsfs pack -o trace.aims "$HERE/$1.events"
}

short_melt() {
	local example=/usr/share/lammps/examples/melt/in.melt
	need lmp mpirun
	[ -r $example ] || skip "lammps-examples is not installed"
	sed 's/^run.*/run 20/' $example >in.melt
}

lammps() {
	short_melt
	limited aimsfs record -o trace.aims -- mpirun -n 4 lmp -in in.melt -log none -screen none
}

# Each name stands as a region, a call, a communicator, a site, a mark, a series, a window, a file and a routine.
hostile() {
	local name time=0
	for name in 'say"hi"' 'back\134slash\134' 'two\012lines\015' 'a\054b;;c' 'größe→∞' $'bad\377\300' '\0751+1' '\043x#y' \
		'%s%n%22' '</script>' '}\040};;' '\011tab\040' '*/' "$(printf 'long%.0s' {1..2000})"; do
		time=$((time + 1))
		printf '%s\n' "$time.0 0 0 0 enter $name - - - - $name:7 -" \
			"$time.0 0 0 0 def path - - - - $name routine=$name,path=$time" \
			"$time.1 0.1 0 0 call $name - - - $name $name path=$time" \
			"$time.1 0 0 0 send $name 1 1 8 $name $name -" \
			"$time.15 0 0 0 sample $name - - - - $name period=1,call=1,path=$time" \
			"$time.3 0 0 0 mark $name - - - - - -" \
			"$time.4 0 0 0 count $name - - - - - value=$time" \
			"$time.5 0 0 0 put $name 1 - 8 $name - win=$name" \
			"$time.6 0 0 0 io $name - - 8 - - file=$name,op=read" \
			"$time.7 0.7 0 0 leave $name - - - - - -" \
			"$time.2 0 1 0 recv $name 0 1 8 $name - -"
	done | aimsfs pack -o trace.aims
}

need_otf2() {
	need otf2-print
	pkg-config --exists 'otf2 >= 3.0' || skip "the OTF2 library is not installed"
}
