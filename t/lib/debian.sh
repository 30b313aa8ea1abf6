# shellcheck shell=bash
# Programs that others wrote, from Debian's source packages. For scripts that CI does not run, since it needs a network.

# debian_source PACKAGE: unpacks it as the folder PACKAGE, from the mirror that apt knows. It installs nothing.
debian_source() {
	local apt=$SCRATCH/apt
	local options=(-qq -o "Dir::Etc::sourcelist=$apt/sources.list" -o "Dir::Etc::sourceparts=$apt/none"
		-o "Dir::State::lists=$apt/lists" -o "Dir::Cache=$apt" -o APT::Sandbox::User="$(id -un)")
	if [ ! -d "$apt" ]; then
		mkdir -p "$apt"/{lists/partial,none}
		# shellcheck disable=SC2016 # apt's own fields
		apt-get indextargets --format 'deb-src $(REPO_URI) $(RELEASE) main' 'Label: Debian' | sort -u >"$apt/sources.list"
		apt-get "${options[@]}" update || return
	fi
	mkdir "$apt/$1"
	(cd "$apt/$1" && apt-get "${options[@]}" source "$1" >/dev/null) && mv "$apt/$1"/*/ "$1"
}
