#!/bin/bash
# Holds the source to the map in CONTRIBUTING.md, FUSE to one file, and each struct or enum tag to one meaning.
set -eu -o pipefail
cd "$(dirname "$0")/../.."
grep -rnE '^#include ["<]|\b(struct|enum|union) \w+ \{|\(weak\)|attrs_\w+\([^",]*, "' --include='*.[ch]' \
	monitor xinstrument filters viewers convert fs | awk '
	function complain(what) {
		print $0 ": " what
		wrong = 1
	}
	function folder_of(path) {
		sub(/[^\/]*$/, "", path)
		return path
	}
	# A rule is a folder, perhaps with "but" and those of its subfolders that are allowed.
	function forbids(rule, folder,   word, count, i) {
		count = split(rule, word, " ")
		for (i = 3; i <= count; i++)
			if (index(folder, word[1] word[i]) == 1)
				return 0
		return count && index(folder, word[1]) == 1
	}
	FILENAME != "-" {
		if (!/^\| `.*\/` \|/)
			next
		gsub(/`/, "")
		split($0, cell, / *\| */)
		rule = cell[5] == "likewise" ? rule : cell[5]
		count = split(cell[3] ? cell[3] : ".", subfolder, " ")
		for (i = 1; i <= count; i++) {
			folder = cell[2] (subfolder[i] == "." ? "" : subfolder[i])
			layer[folder] = ++layers
			barred[folder] = rule
		}
		next
	}
	{
		file = substr($0, 1, index($0, ":") - 1)
		user = folder_of(file)
	}
	!(user in layer) { complain(user " is not on the map"); next }
	/#include/ {
		split($0, part, /["<>]/)
		used = folder_of(part[2])
		if (used in layer && (layer[used] > layer[user] || forbids(barred[user], used)))
			complain(user " may not use " used)
		if (part[2] ~ /^fuse/ && file != "fs/mount/fuse.c")
			complain("only fs/mount/fuse.c knows FUSE")
		next
	}
	/attrs_[a-z_]+\([^",]*, "[a-z]/ { complain("attributes are named in attributes.h") }
	# The linker makes the __real_ names, of what a static program may lack. A program may link probes.c many times.
	/__attribute__\(\(weak/ && !/__real_|^monitor\/guest\/link\/probes\.c:/ { complain("a weak symbol hides who uses whom") }
	match($0, /(struct|enum|union) [a-z_0-9]+ \{/) {
		split(substr($0, RSTART, RLENGTH), word, " ")
		if (word[2] in declared)
			complain("the tag " word[2] " is also declared in " declared[word[2]])
		declared[word[2]] = file
	}
	END { exit wrong }' CONTRIBUTING.md -
