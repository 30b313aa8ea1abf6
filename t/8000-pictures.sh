#!/bin/bash
# timeline.txt, the SVG files and aims-plot. t/page/ring.awk says what the ring does.
. "$(dirname "$0")/lib/harness.sh"
. "$ROOT/t/page/lib.sh"

FIGURES=(timeline utilization profile matrix sizes flame sensitivity steps memory)
ring 4 10 2 >ring.txt

# texts: the text of each text element of the SVG on standard input, as an XML parser reads it.
texts() {
	xmllint --xpath '//*[local-name()="text"]/text()' - | sed 's/&lt;/</g; s/&gt;/>/g; s/&amp;/\&/g'
}

# shows PICTURE INPUT TEXT...: each is a whole text of the picture.
shows() {
	local text
	aims-plot -f "$1" "$2" | texts >texts.txt
	for text in "${@:3}"; do
		grep -qxF -e "$text" texts.txt || same "$(cat texts.txt)" "$text"
	done
}

# sound FILE: it is well-formed, holds only numbers where numbers belong, and renders.
sound() {
	xmllint --noout "$1"
	refute grep -qE '[" (,MLHVhv-](nan|inf)' "$1"
	rsvg-convert --zoom 0.25 -o rendered.png "$1"
}

all_sound() {
	local figure
	need xmllint rsvg-convert
	aimsfs pack -o all.aims 2>/dev/null
	for figure in "${FIGURES[@]}"; do
		aimsfs cat all.aims "view/$figure.svg" >"$figure.svg"
		sound "$figure.svg"
	done
	aimsfs cat all.aims view/timeline.txt >timeline.txt
	refute grep -qP '[^\x20-\x7e\x80-\xff]|\bnan\b' timeline.txt
}

text_on_paper() {
	ring 4 1 2 | aims-plot -w 67 >got.txt
	diff - got.txt <<-'EOF'
		4 nodes, 1 ms; a column is 20 us

		node                                                      busy wait
		   0 |..........srrWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWccccccc|  20%  60%
		   1 |..........srrWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWccccccc|  20%  60%
		   2 |........................................srrccccccc|  80%   0%
		   3 |..........wWWWWWWWWWWWWWWWWWWWWWWWWWWWWWrrwccccccc|  20%  60%
		      +---------+---------+---------+---------+--------+
		  ms 0.0       0.2       0.4       0.6       0.8      1.0

		. computing   c collective   s sending   r receiving   W waiting
		w some waiting
		longest wait: 600 us on node 0 at 260 us, wait-nxn in MPI_Allreduce at ring.c:7
	EOF
}

text_fits_a_terminal() {
	ring 1024 2 2 | aims-plot >got.txt
	same "$(grep -c '|' got.txt)" 64
	same "$(awk '/\|/ { print length }' got.txt | sort -u)" 80
	grep -q '^1008-1023 |' got.txt
}

threads_have_rows() {
	printf '%s\n' '0 4 0 0 call MPI_Barrier' '2 1 0 1 call MPI_File_write' | aims-plot -w 61 >got.txt
	grep -qE '^ 0\.1 \| {22}f{11} {11}\|' got.txt
}

folded_calls_are_spread() {
	echo '0 1 0 0 call MPI_Iprobe - - - - - repeat=1000,over=4000000000
	      4 0 0 0 mark end' >folded.txt
	shows utilization.svg folded.txt 'computing 75%' 'receiving 25%'
}

figures_on_paper() {
	need xmllint
	shows timeline.svg ring.txt Timeline 'time (ms)' node 'computing 35%' 'waiting 45%' 'sending 1.0%' \
		'collective 14%' message 'critical path'
	shows utilization.svg ring.txt '4 nodes, 10 ms; busy 35%, communicating 20%, waiting 45%'
	shows profile.svg ring.txt '4 nodes, 10 ms; node 2 computes most, 2.29 times the mean'
	shows matrix.svg ring.txt 'Bytes: 164 kB in all' 'Messages: 40 in all' '41 kB' 10 sender receiver
	shows sizes.svg ring.txt '4 KiB' '100%' 'Messages: 40 in all'
	shows flame.svg ring.txt work '35%' MPI_Allreduce
	shows sensitivity.svg ring.txt Latency Bandwidth 'CPU speed' 'measured, 10 ms'
}

# The plot is 856 pixels wide from x = 76, and its rows are 44 high from y = 72.
arrows_and_path_in_place() {
	need xmllint
	ring 4 1 2 | aims-plot -f timeline.svg >got.svg
	same "$(xmllint --xpath 'count(//*[@id="messages"]/*)' got.svg)" 4
	grep -qF '"M760.8 182.0L803.6 226.0"' got.svg
	xmllint --xpath 'string(//*[@id="critical-path"]/@d)' got.svg | grep -qE 'M76.0 182.0h(68[0-9]|7..|8..)'
}

rare_wait_shows() {
	need xmllint
	local nodes
	for nodes in 2 1000; do
		rare_wait "$nodes" >rare.txt
		aims-plot rare.txt >got.txt
		same "$(grep '|' got.txt | tr -cd '!')" '!'
		grep -qx 'longest wait: 1 ms on node 1 at 50 s, late-sender in MPI_Recv at a.c:2' got.txt
		same "$(aims-plot -f timeline.svg rare.txt | xmllint --xpath 'string(//*[@class="rare"]/@x)' -)" 499.0
	done
}

slow_node_survives_grouping() {
	need xmllint
	ring 2048 1 777 >wide.txt
	shows profile.svg wide.txt \
		'2,048 nodes, 1 ms; node 777 computes most, 3.99 times the mean; a bar is the busiest of 4 nodes'
}

absent_peers_are_in_the_matrix() {
	need xmllint
	awk '$3 == 3' ring.txt >three.txt
	shows matrix.svg three.txt 0 3 'Messages: 10 in all'
}

samples_have_a_flame() {
	need xmllint
	printf '%s 0 0 0 sample %s - - - - - stack=%s,period=1000000\n' 0 f 'main;f' 1 g 'main;f;g' 2 g 'main;f;g' \
		3 main main >samples.txt
	aims-plot -f flame.svg samples.txt >got.svg
	grep -qF '<title>f: 3 ms, 75%, 3 samples</title>' got.svg
	grep -qF '<title>g: 2 ms, 50%, 2 samples</title>' got.svg
}

# fill_of NAME: the colour of that frame of got.svg.
fill_of() {
	sed -n "s|.*<title>$1: .* fill=\"\\(#[0-9a-f]*\\)\"/>\$|\\1|p" got.svg
}

flame_of_samples_is_legible() {
	need xmllint
	printf '0 0 0 0 sample f - - - - - stack=_start;__libc_start_main;main;%s,period=%s\n' \
		'PMPI_Send;progress;yield' 600 'Long_namespace::Pair::compute' 150 'pvm_recv;select' 249 \
		"$(seq -s ';' 40)" 1 >samples.txt
	aims-plot -f flame.svg samples.txt >got.svg
	same "$(fill_of main) $(fill_of PMPI_Send) $(fill_of yield) $(fill_of select)" '#9dd0f2 #0072b2 #0072b2 #009e73'
	same "$(fill_of _start)$(fill_of __libc_start_main)$(fill_of 5)" ''
	shows flame.svg samples.txt Pair::compute 'Sampled stacks (the outer 6 levels)'
}

names_stay_text() {
	hostile_names | all_sound
	xmllint --xpath 'string(/)' flame.svg | grep -F '</script><img/src=x/onerror=alert(1)>&amp;"]]><!--\377\001\357\277\277'
	same "$(cat ./*.svg | matching -cE '<(img|script|b|i)\b')" 0
}

tiny_traces() {
	all_sound </dev/null
	echo '5 0 3 0 mark alone' | all_sound
	echo '0 1 0 0 call MPI_Init' | all_sound
	texts <matrix.svg | grep -x 'no messages'
	texts <sizes.svg | grep -x 'no messages'
	echo '1000000000 0.000000001 0 0 send MPI_Send 9 0 9223372036854775807' | all_sound
}

size_follows_pixels() {
	local figure
	ring 1024 30 2 | all_sound
	for figure in "${FIGURES[@]}"; do
		[ "$(wc -c <"$figure.svg")" -lt 500000 ]
	done
}

scaling_on_paper() {
	need xmllint rsvg-convert
	ring 2 8 -1 | aimsfs pack -o two.aims
	ring 4 5 -1 | aimsfs pack -o four.aims
	ring 8 4 -1 | aimsfs pack -o eight.aims
	aimsfs cat two.aims four.aims eight.aims scaling.svg >got.svg
	sound got.svg
	same "$(texts <got.svg | grep -xE '1\.6|[0-9]+%' | xargs)" '1.6 100% 80% 50%'
	aimsfs cat two.aims two.aims scaling.svg | texts | grep 'at least two numbers of nodes'
}

filter_equals_file() {
	local picture
	aimsfs pack -o ring.aims ring.txt
	for picture in timeline.txt "${FIGURES[@]/%/.svg}" index.html; do
		aimsfs cat ring.aims events | aims-plot -f "$picture" | cmp - <(aimsfs cat ring.aims "view/$picture")
	done
}

views_have_pictures() {
	aimsfs cat ring.txt time/1.4ms-1.6ms/only/2-3/view/timeline.txt >got.txt
	grep -qx '2 nodes, 200 us; a column is .*' got.txt
	grep -qE '^   2 \|\.+\| 100%   0%$' got.txt
}

damage_is_stated() {
	aimsfs pack -o hurt.aims ring.txt
	printf XXXX | dd of=hurt.aims bs=1 seek=110 conv=notrunc status=none
	must_fail 1 damaged aims-plot -f timeline.svg hurt.aims >got.svg
	grep -q '>The trace is damaged' got.svg
}

common_waits_are_not_rare() {
	ring 1024 8 600 | aims-plot -f timeline.svg >got.svg
	refute grep -q rare got.svg
	"$BUILD/t/bench/generate" 256 150000 noisy.aims
	aims-plot -f timeline.svg noisy.aims >got.svg
	refute grep -q rare got.svg
}

wrong_calls() {
	must_fail 2 'takes one of timeline.txt, ' aims-plot -f nothing.svg ring.txt
	must_fail 2 'from 60 to 1000' aims-plot -w 12 ring.txt
	must_fail 2 'for timeline.txt only' aims-plot -w 80 -f matrix.svg ring.txt
	local name
	for name in 0-1-0-5.js 1-1-0-1.js 00-1-0-1.js 0-1--1-1.js 0-99999999999999999999-0-1.js 0-1-0-1; do
		must_fail 1 'FROM-UNTIL-ROW-ROWS.js' aimsfs cat ring.txt "view/detail/$name"
	done
}

check 'the text timeline of one step is as worked out on paper' text_on_paper
check '1,024 nodes fit 64 rows of 80 columns' text_fits_a_terminal
check 'a further thread has a row for its own life' threads_have_rows
check 'a line that stands for many calls is spread over their time' folded_calls_are_spread
check 'each figure states the amounts worked out on paper' figures_on_paper
check 'arrows and the critical path lie where the events do' arrows_and_path_in_place
check 'binning in time and in nodes does not hide a rare long wait' rare_wait_shows
check 'waits that all nodes share in every step are not called rare' common_waits_are_not_rare
check 'grouping does not hide the one slow node' slow_node_survives_grouping
check 'the matrix includes receivers that the trace lacks' absent_peers_are_in_the_matrix
check 'sampled stacks have a flame graph' samples_have_a_flame
check 'it colours calls with all above them, and drops the shared trunk, spires and namespaces' flame_of_samples_is_legible
check 'names stay text' names_stay_text
check 'no event, one event, one node and huge numbers give sound pictures' tiny_traces
check 'the size of a figure follows its pixels' size_follows_pixels
check 'scaling.svg shows the speed-up and efficiency' scaling_on_paper
check 'aims-plot gives the bytes of each file' filter_equals_file
check 'views have their own pictures' views_have_pictures
check 'a picture of a damaged trace says so' damage_is_stated
check 'wrong calls and wrong names of detail are refused' wrong_calls
finish
