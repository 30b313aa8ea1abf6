#!/bin/bash
# The pictures of 5 million events, and the page's speed on them and on the most events that it holds one by one.
. "$(dirname "$0")/../lib/harness.sh"
. "$ROOT/t/page/lib.sh"

# page_speed WHAT FILE
page_speed() {
	local usable cpu zoom zoom_high play play_high
	read -r usable cpu zoom zoom_high play play_high < <(HOME=$SCRATCH limited node "$ROOT/t/page/measure.js" "$2") || exit
	echo "page usable, $1: $usable ms, of which $cpu on the CPU (target 1000)"
	echo "frame while zooming, $1: median $zoom ms, 95th percentile $zoom_high ms (target 16)"
	echo "frame while playing, $1: median $play ms, 95th percentile $play_high ms (target 16)"
}

for nodes in 16 1024; do
	"$BUILD/t/bench/generate" "$nodes" 5000000 "$nodes.aims"
	aimsfs cat "$nodes.aims" view/index.html >"$nodes.html" || exit
	aimsfs cat "$nodes.aims" view/timeline.txt view/{timeline,utilization,profile,matrix,sizes,flame}.svg >rest || exit
	echo "bytes of index.html, 5 million events on $nodes nodes: $(wc -c <"$nodes.html") (target 8000000)"
	echo "bytes of the text and six figures together, likewise: $(wc -c <rest) (target 8000000 each)"
done

if [ -n "$(browser_lack)" ]; then
	echo "the page: skipped, since $(browser_lack | head -n 1)"
	exit
fi
"$BUILD/t/bench/generate" 16 60000 small.aims
aimsfs cat small.aims view/index.html >small.html || exit
page_speed '5 million events on 16 nodes' 16.html
page_speed '5 million events on 1024 nodes' 1024.html
page_speed 'each of 60,000 events' small.html
