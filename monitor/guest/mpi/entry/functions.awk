# From `untimed`, calls.table and the prototypes of every MPI, one FUNCTION row for each name, and ENTRIES rows for the
# timed ones.
function list(count, prefix,   i, text) {
	for (i = 0; i < count; i++)
		text = text (i ? ", " : "") prefix "a" i
	return "(" text ")"
}

function entries(macro, name, count) {
	count = count ? count : 1
	return macro "(" name ", " list(count, "intptr_t ") ", " list(count, "") ")"
}

FILENAME ~ /untimed$/ {
	if (!/^#/)
		untimed = untimed (untimed ? "|" : "") $0
	next
}

FILENAME ~ /table$/ {
	naming = /^[A-Z]/ || (naming && /^\t/)
	for (i = 1; naming && i <= NF; i++)
		if ($i == "|")
			naming = 0
		else
			typed[$i] = 1
	next
}

{
	count = split($0, field, "|") - 1
	name = base = field[1]
	if (seen[name]++)
		next
	sub(/_c$/, "", base)
	# Fortran adds the error code, and the length of each string.
	fortran = count + 1 + gsub(/char/, "")
	printf "FUNCTION(%s, %s, %d, %d, %d)\n", name, base, count, fortran, base in typed
	if (base ~ "^(" untimed ")$")
		next
	print entries("C_ENTRIES", name, count)
	if (name == base)
		print entries("FORTRAN_ENTRIES", name ", " tolower(name), fortran)
	# In `use mpi` these have a second form, for TYPE(C_PTR).
	if (name ~ /^(Alloc_mem|Win_allocate|Win_allocate_shared|Win_shared_query)$/)
		print entries("CPTR_ENTRY", name ", " tolower(name), fortran)
}
