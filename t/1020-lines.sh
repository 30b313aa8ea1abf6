#!/bin/bash
# Event lines as people save them, and the limits on them.
. "$(dirname "$0")/lib/harness.sh"
. "$ROOT/t/lib/tables.sh"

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
	check 'carriage returns alone' survives tr '\n' '\r'
	check 'a space in a name, between tabs' survives sed 's/\\040/ /'
	check 'a name with a space beside an empty cell' survives sed 's/\\040/ /; 5s/\t0\trecv/\t\trecv/'
	check 'commas for tabs' survives tr '\t' ,
	check 'commas for tabs, with no header' survives sed '1d; y/\t/,/'
	check 'decimal commas' survives sed -E 's/([0-9])\.([0-9])/\1,\2/g'
	check 'semicolons and decimal commas' survives sed -E 's/([0-9])\.([0-9])/\1,\2/g; y/\t/;/'
	check 'every cell in quotes' survives sed -E 's/[^\t]+/"&"/g'
	check 'a title, a row of units and rows of bare separators' \
		survives sed '1s/^/Ring, 2 nodes\n;;\n/; 1s/$/\ns;s/; $s/$/\n;;;/; y/\t/;/'
	check 'columns in another order' survives awk -v OFS='\t' '{ kept = $3; $3 = $4; $4 = kept } 1'
	check 'columns reversed and lined up with spaces' \
		survives awk '{ for (i = NF; i; i--) printf " %20s", $i; print "" }'
	check 'columns added, under a header in capitals' \
		survives awk -v OFS='\t' '{ print NR == 1 ? "" OFS toupper($0) OFS "Remarks" : NR OFS $0 OFS "looks fine" }'
}

# Each of these stands as a name, a communicator and a site.
for name in 'say"hi"' '"a,b"' '"' 'a;b' 'two\012lines\015' '\040padded\040' '\055' '=1+1' "'=x" "'quoted'" '\043x' \
	'back\134slash' 'a\134040b' 'f(int,\040char)' time kind; do
	printf '1.000000000\t0.000000000\t0\t0\tmark\t%s\t-\t-\t-\t%s\t%s\ta=1,b=x\n' "$name" "$name" "$name"
done | cat clean - >names

own_csv() {
	aimsfs cat names events | cmp - names
	aimsfs cat names events.csv >names.csv
	aimsfs pack -o - names.csv | aimsfs cat - events | cmp - names
	aims-tally names >expected
	aims-tally <names.csv | cmp - expected
	aims-match names >expected
	aims-match names.csv | cmp - expected
}
check "the tree's own events.csv gives the same trace, to pack and to the filters" own_csv

# resaved FILE READING WRITING SORTED: through Python's csv module, with numbers as floats, and perhaps the columns sorted.
resaved() {
	python3 -c "import csv, re, sys
rows = list(csv.reader(open(sys.argv[1], newline=''), $2))
order = sorted(range(12), key=lambda i: rows[0][i]) if '$4' else range(12)
csv.writer(sys.stdout, $3).writerows(
	[float(row[i]) if re.fullmatch('-?[0-9.]+', row[i]) else row[i] for i in order] for row in rows)" "$1" >changed
	aimsfs cat changed events | cmp - names
}

another_writer() {
	need python3
	aimsfs cat names events.csv >names.csv
	resaved names.csv '' "delimiter=';', quoting=csv.QUOTE_NONNUMERIC" sorted
	sed -i "/'=x/d" names
	resaved names "delimiter='\t', quoting=csv.QUOTE_NONE" '' sorted
	resaved names "delimiter='\t', quoting=csv.QUOTE_NONE" "delimiter='\t', lineterminator='\n'" ''
}
check 'so do both forms after another program has read and saved them' another_writer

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
check 'a word for a number is refused' refused '3: the field peer is "one"' sed '3s/\t1\t/\tone\t/'
check 'an error of a spreadsheet is no comment' refused '2: the field time .*spreadsheet' sed '2s/^[0-9.]*/#NUM!/'
check 'a fraction of a byte is refused' refused '3: the field bytes .*whole number' sed 's/4000000000/4.5/'
check 'a negative time is refused' refused '2: the field time .*negative' sed '2s/^/-/'
check 'an unknown kind is refused' refused '5: the field kind is "receive"' sed s/recv/receive/
check 'a thirteenth field with no header for it is refused' refused '2: it has 13 fields' sed '2s/$/\tmore/'
check 'a header that has lost a column is refused' refused '1: .*no column name' cut -f 1-5,7-
check 'a header with a column twice is refused' refused '1: .*column node twice' sed 1s/thread/node/
check 'what may be a mark between thousands is refused' refused '3: the field bytes .*thousands' sed s/4000000000/4,096/
check 'so is a point among decimal commas' \
	refused '3: the field bytes .*thousands' sed 's/\t0\./\t0,/; s/4000000000/4.000/'
check 'a quote that is never closed is refused' refused '3: .*never closed' sed 'y/\t/,/; 3s/world/"world/'
check 'text above lines with no header is refused' refused '1: it has 2 fields' sed '1s/.*/my run/'
check 'a bad event above a header is no title' refused '1: the field kind' sed '1s/^/0 0 0 0 receive\n/'
check 'UTF-16 is refused' refused '1: .*UTF-16' iconv -f utf-8 -t utf-16
check 'time that goes back is refused' refused '2: time goes back on node 1' tac
check 'a node past the limit is refused' refused '1: the field node .*limit' echo 0 0 16777216 0 call
check 'a time past the limit is refused' refused '1: the field time .*limit' echo 1e300 0 0 0 call
check 'an end past the limit is refused' refused '1: .*limit' echo 4e9 4e9 0 0 call
check 'a name past the limit is refused' refused '1: the field name .*limit of 65535' long 65536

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
