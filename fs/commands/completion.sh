# shellcheck shell=bash
# Completes aimsfs in bash. Commands and options come from --help, and paths from the trace.

_aimsfs_offer() {
	mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen "$@")
}

# Names from a trace are compared as text, and never given to compgen, which would expand them.
_aimsfs_tree() {
	local word=$1 folder='' name
	shift
	[[ $word != */* ]] || folder=${word%/*}/
	while read -r name; do
		[[ $folder$name != "$word"* ]] || COMPREPLY+=("$folder$name")
	done < <("${COMP_WORDS[0]}" ls -F "$@" "./$folder" 2>/dev/null)
}

_aimsfs() {
	local program=${COMP_WORDS[0]} command=${COMP_WORDS[1]} word=${COMP_WORDS[COMP_CWORD]} traces=() earlier
	COMPREPLY=()
	for earlier in "${COMP_WORDS[@]:2:COMP_CWORD > 2 ? COMP_CWORD - 2 : 0}"; do
		[[ $earlier != *.aims && $earlier != *.otf2 ]] || traces+=("${earlier/#\~\//$HOME/}")
	done
	if ((COMP_CWORD == 1)); then
		_aimsfs_offer -W "--help --version $("$program" --help | awk '/^  [a-z]/ { print $1 }')" -- "$word"
	elif [[ $word == -* ]]; then
		_aimsfs_offer -W "--help $("$program" "$command" --help 2>/dev/null | grep -oE -e '--[a-z][a-z-]+')" -- "$word"
	elif [[ $command == cat || $command == ls ]] && ((${#traces[@]})); then
		_aimsfs_tree "$word" "${traces[@]}"
		[[ ${COMPREPLY[*]} != */ ]] || compopt -o nospace 2>/dev/null
	fi
	return 0
}

complete -o default -o filenames -F _aimsfs aimsfs
