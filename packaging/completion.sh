# shellcheck shell=bash
# Completes aimsfs in bash. Commands and options come from --help, and paths from the trace.
# Neither the line nor a name from a trace is ever evaluated.

# Cuts the line, up to the cursor, into `words` without their quotes; bash's own are also cut at = and :. Readline will
# leave the first `kept` bytes of the last word as they are. `quote` is the one that is still open.
_aimsfs_split() {
	local rest=${COMP_LINE:0:COMP_POINT} word='' letter variable='^[$](([A-Za-z_][A-Za-z_0-9]*)|\{([A-Za-z_][A-Za-z_0-9]*)\})/'
	local name broken=0
	words=() kept=0 quote=''
	while [[ $rest ]]; do
		if [[ $quote != "'" && $rest =~ $variable ]]; then
			name=${BASH_REMATCH[2]}${BASH_REMATCH[3]}
			word+=${!name-}/ rest=${rest:${#BASH_REMATCH[0]}}
			continue
		fi
		letter=${rest:0:1} rest=${rest:1}
		case $quote$letter in
		\\ | \"\\) word+=${rest:0:1} rest=${rest:1} ;;
		\' | \") quote=$letter kept=${#word} ;;
		\'\' | \"\") quote='' kept=$broken ;;
		[[:space:]])
			[[ -z $word ]] || words+=("$word")
			word='' kept=0 broken=0
			;;
		\~) [[ -z $word && $rest == /* ]] && word=$HOME || word+=$letter ;;
		*)
			word+=$letter
			[[ $quote$letter != [=:] || $COMP_WORDBREAKS != *$letter* ]] || kept=${#word} broken=${#word}
			;;
		esac
	done
	words+=("$word")
}

# _aimsfs_offer START: offers the lines of standard input that begin with the last word, each after START. They are
# quoted here, since readline leaves a $ in a folder's name bare. A mere list, for a second Tab, has only the lines.
_aimsfs_offer() {
	mapfile -t COMPREPLY < <(START=$1 WORD=${words[-1]} KEPT=${words[-1]:0:kept} QUOTE=$quote LC_ALL=C \
		awk -v lists=$((${COMP_TYPE:-0} == 63)) -v single=\' '
		substr(ENVIRON["START"] $0, 1, length(ENVIRON["WORD"])) != ENVIRON["WORD"] { next }
		lists { print; next }
		{ $0 = substr(ENVIRON["START"] $0, length(ENVIRON["KEPT"]) + 1) }
		ENVIRON["QUOTE"] == "" { gsub(/[^A-Za-z0-9_.\/,+@%=:\200-\377-]/, "\\\\&") }
		ENVIRON["QUOTE"] == "\"" { gsub(/["$`\\]/, "\\\\&"); gsub(/!/, "\"\\\\&\"") }
		ENVIRON["QUOTE"] == single { gsub(single, "&\\\\&&") }
		{ print }')
}

# _aimsfs_tree TRACE...: the entries of the folder that the last word is in. Listing a view's nodes would make the view,
# so they are taken from outside it, but for only/. The few other folders that need work get two seconds.
_aimsfs_tree() {
	local folder='' listed view='^(|.*/)(raw|corrected|(whatif|time|step|phase)/[^/]+)/((.*/)?nodes/.*)$'
	[[ ${words[-1]} != */* ]] || folder=${words[-1]%/*}/
	listed=$folder
	while [[ $listed =~ $view ]]; do
		listed=${BASH_REMATCH[1]}${BASH_REMATCH[4]}
	done
	_aimsfs_offer "$folder" < <(timeout --foreground -s KILL 2 "${words[0]}" ls -F -- "$@" "./$listed" </dev/null 2>/dev/null)
	compopt +o default 2>/dev/null
	[[ ${#COMPREPLY[@]} != 1 || ${COMPREPLY[0]} != */ ]] || compopt -o nospace 2>/dev/null
}

# The first operand is a trace, and so are those after it that are named like one.
_aimsfs_operands() {
	local word traces=()
	for word in "${words[@]:2:${#words[@]} - 3}"; do
		[[ $word != -* ]] || continue
		[[ ${#traces[@]} = 0 || ($word == *.aims || $word == *.otf2) && -e $word ]] || break
		traces+=("$word")
	done
	((${#traces[@]})) || return
	_aimsfs_tree "${traces[@]}"
	# What is no path in the tree may be a further trace.
	[[ ${#COMPREPLY[@]} != 0 || ${words[-2]} != "${traces[-1]}" ]] || compopt -o default 2>/dev/null
}

_aimsfs_options() {
	echo --help
	"${words[0]}" "${words[1]}" --help 2>/dev/null | sed -nE 's/^ +(-., )?(--[a-z-]+).*/\2/p'
}

_aimsfs_commands() {
	printf '%s\n' --help --version
	"${words[0]}" --help 2>/dev/null | awk '/^  [a-z]/ { print $1 }'
}

_aimsfs() {
	local words kept quote
	COMPREPLY=()
	_aimsfs_split
	if ((${#words[@]} == 2)); then
		_aimsfs_offer '' < <(_aimsfs_commands)
	elif [[ ${words[1]-} == record && ${words[-2]} == -- && ${words[-1]} != */* ]]; then
		_aimsfs_offer '' < <(compgen -c)
	elif [[ ${words[-1]} == -* && ${words[-1]} != *=* && " ${words[*]:0:${#words[@]} - 1} " != *' -- '* ]]; then
		_aimsfs_offer '' < <(_aimsfs_options)
	elif [[ ${words[1]-} == cat || ${words[1]-} == ls ]]; then
		_aimsfs_operands
	fi
	return 0
}

complete -o default -F _aimsfs aimsfs
