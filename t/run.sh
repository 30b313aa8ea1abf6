#!/bin/bash
# Runs the Check suites and the shell tests, or those whose names match an argument, and adds up their TAP.
# WITHOUT=PATTERN leaves some out.
set -u
cd "$(dirname "$0")/.." || exit
export BUILD=${BUILD:-$PWD/build}
logs=$(mktemp -d)
trap 'rm -rf "$logs"' EXIT
export CORES=$logs/cores

# A script that dies, or stops before its plan, is a failure even if each test so far passed.
# Sanitizers report into files, since nobody sees the status of a server, or minds that of a command that must fail.
run_one() {
	local log=$logs/${1##*/} status=0
	local reports=log_path=$log.report
	LSAN_OPTIONS="suppressions='$PWD/t/foreign-leaks':print_suppressions=0" \
		ASAN_OPTIONS=$reports UBSAN_OPTIONS=$reports:print_stacktrace=1 TSAN_OPTIONS=$reports \
		timeout -k 10 "${TEST_LIMIT:-900}" "$1" >"$log" 2>&1 </dev/null || status=$?
	if compgen -G "$log.report.*" >/dev/null; then
		echo "not ok - a sanitizer has reported" >>"$log"
		head -q -n 40 "$log".report.* | head -n 120 | sed 's/^/#   /' >>"$log"
	fi
	if ! grep -q '^not ok' "$log" && { [ $status != 0 ] || ! grep -q '^1\.\.[0-9]' "$log"; }; then
		echo "not ok - ended early, with status $status" >>"$log"
	fi
	if grep -q '^not ok' "$log"; then
		printf '%s\n' "FAIL ${1##*/}" "$(grep -v '^ok' "$log")"
	else
		echo "ok   ${1##*/} ($(grep -c '^ok' "$log") in $SECONDS s)"
		sed -n 's/^ok.*# SKIP/     skipped:/p' "$log" | uniq
	fi
}
export logs
export -f run_one

patterns=()
for pattern in "${@:-.}"; do
	patterns+=(-e "$pattern")
done
# The browser's scripts are the longest. Begun last, they would leave the other cores idle.
{
	grep -l page/lib t/[0-9]*.sh
	find t/unit -name '*.c' ! -name main.c -printf "$BUILD/%p\n" | sed 's/\.c$//' | sort
	grep -L page/lib t/[0-9]*.sh
} | grep "${patterns[@]}" | grep -vE "${WITHOUT:-^$}" |
	xargs -r -d '\n' -n 1 -P "${TEST_JOBS:-$(nproc)}" bash -c 'run_one "$@"' -

find "$logs" -type f -exec cat {} + | awk '
	/^ok.*# SKIP/ { skipped++; next }
	/^ok/ { passed++ }
	/^not ok/ { failed++ }
	END {
		printf "%d passed, %d failed%s\n", passed, failed, skipped ? ", " skipped " skipped" : ""
		exit failed || !passed
	}'
