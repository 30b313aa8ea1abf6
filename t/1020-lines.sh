#!/bin/bash
# Event lines as people save them, and the limits on them.
. "$(dirname "$0")/lib.sh"
. "$ROOT/t/tables.sh"

tr ' ' '\t' >clean <<'END'
#time dur node thread kind name peer tag bytes comm site attrs
0.001200000 0.000004100 0 0 call MPI_Send - - - world ring.c:41 -
0.001200000 0.000000000 0 0 send MPI_Send 1 -7 4000000000 world ring.c:41 -
0.001203000 0.000002500 1 0 call MPI_Wait - - - - - -
0.001205500 0.000000000 1 0 recv MPI_Wait 0 -7 4000000000 world my\040ring.c:44 req=12,type=é
END

survives() {
	"$@" <clean >changed
	refute cmp -s changed clean
	aimsfs pack -o - changed | aimsfs cat - events | cmp - clean
}
# shellcheck disable=SC2016
{
	check 'CRLF' survives sed 's/$/\r/'
	check 'byte-order marks, also where files were joined' survives sed '1s/^/\xef\xbb\xbf/; 4s/^/\xef\xbb\xbf/'
	check 'no final newline' survives head -c -1
	check 'spaces for tabs, and an indent' survives sed 's/\t/   /g; s/^/ /'
	check 'columns lined up with tabs' survives sed 's/\t/\t\t/g'
	check 'headers again, with or without their mark, comments and blank lines' \
		survives sed '1h; 3{G; s/$/\n\n# time to go\n \t/}; 1s/#//'
	check 'numbers as awk prints them' \
		survives awk 'NR > 1 { $1 += 0; $2 += 0; if ($9 != "-") $9 = sprintf("%g", $9) } 1'
	check 'more decimals than nine' survives awk 'NR > 1 { $1 = sprintf("%.20f", $1) } 1'
	check 'trailing columns left off' survives sed -E 's/(\t-)+$//'
	check 'empty and quoted cells, as a spreadsheet saves them' survives sed -E 's/\t-(\t|$)/\t\1/g; s/req=.*/"&"/'
	check 'nodes in any order' survives sort -s -k3,3r
}

refused() {
	local pattern=$1
	shift
	"$@" <clean >changed
	must_fail 1 "changed: line $pattern" capped 200000 aimsfs pack -o never.aims changed
	refute test -e never.aims
}
long() {
	printf '0 0 0 0 call '
	head -c "$1" /dev/zero | tr '\0' x
}
check 'a decimal comma is refused' refused '2: field 1 \(time\) is "0,001200000".*point' sed 's/\./,/'
check 'a word for a number is refused' refused '3: field 7 \(peer\) is "one"' sed '3s/\t1\t/\tone\t/'
check 'an error of a spreadsheet is no comment' refused '2: field 1 .*spreadsheet' sed '2s/^[0-9.]*/#NUM!/'
check 'a fraction of a byte is refused' refused '3: field 9 .*whole number' sed 's/4000000000/4.5/'
check 'a negative time is refused' refused '2: field 1 .*negative' sed '2s/^/-/'
check 'an unknown kind is refused' refused '5: field 5 \(kind\) is "receive"' sed s/recv/receive/
check 'a space in a name is refused' refused '5: it has 13 fields' sed 's/\\040/ /'
check 'commas for tabs are refused' refused '2: it has 1 field,' tr '\t' ,
check 'columns in another order are refused' refused '1: .*another order' sed '1s/node\tthread/thread\tnode/'
check 'UTF-16 is refused' refused '1: .*UTF-16' iconv -f utf-8 -t utf-16
check 'carriage returns alone are refused' refused '1: .*carriage return' tr '\n' '\r'
check 'time that goes back is refused' refused '2: time goes back on node 1' tac
check 'a node past the limit is refused' refused '1: field 3 .*limit' echo 0 0 16777216 0 call
check 'a time past the limit is refused' refused '1: field 1 .*limit' echo 1e300 0 0 0 call
check 'an end past the limit is refused' refused '1: .*limit' echo 4e9 4e9 0 0 call
check 'a name past the limit is refused' refused '1: field 6 .*limit of 65535' long 65536

takes_the_limits() {
	{
		long 65535
		printf '\n4611686018.427387903 0 16777215 1048575 mark m 16777215 -9223372036854775807\n'
	} >edge
	capped 200000 aimsfs cat edge events >got
	same "$(awk 'NR == 2 { print length($6) } NR == 3 { print $1, $3, $4, $8 }' got | xargs)" \
		'65535 4611686018.427387903 16777215 1048575 -9223372036854775807'
}
check 'values at the limits are kept' takes_the_limits

refuses_endless_input() {
	must_fail 1 'line 1: it is longer than the limit' capped 200000 aims-tally /dev/zero
	must_fail 1 'line 1048577: .*nest deeper' capped 200000 aims-tally < <(yes '0 0 0 0 enter f')
}
check 'an endless line and endless nesting are refused in bounded memory' refuses_endless_input

finish
