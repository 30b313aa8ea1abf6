#!/bin/bash
# Holds each folder's includes to the "may use" column of the map in CONTRIBUTING.md, and FUSE to one file.
set -eu -o pipefail
cd "$(dirname "$0")/.."
grep -rnE '^#include ["<]' --include='*.[ch]' monitor xinstrument filters viewers convert fs | awk '
	function folder_of(path,   folder, best) {
		for (folder in allowed)
			if (index(path, folder) == 1 && length(folder) > length(best))
				best = folder
		return best
	}
	FILENAME != "-" {
		if (split($0, cell, "|") == 5 && match(cell[2], /`.*\/`/))
			allowed[substr(cell[2], RSTART + 1, RLENGTH - 2)] = cell[4]
		next
	}
	{
		split($0, part, /["<>]/)
		user = folder_of($0)
		used = folder_of(part[2])
	}
	used && used != user && !index(allowed[user], "`" used "`") && !index(allowed[user], "`" part[2] "`") &&
	    allowed[user] !~ /all of the above/ {
		print $0 ": " user " may not use " used
		wrong = 1
	}
	part[2] ~ /^fuse/ && !/^fs\/fuse\.c:/ {
		print $0 ": only fs/fuse.c knows FUSE"
		wrong = 1
	}
	END { exit wrong }' CONTRIBUTING.md -
