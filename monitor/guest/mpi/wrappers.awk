# From calls.table and one MPI's prototypes, the typed wrappers and their table. Those of shortcuts.h go first.
function trimmed(text) {
	gsub(/^[ \t]+|[ \t]+$/, "", text)
	return text
}

function add_row(row,   column, names, count, i) {
	split(row, column, "|")
	count = split(column[1], names, " ")
	for (i = 1; i <= count; i++)
		rows[names[i]] = row
}

# Fills `argument` with the name of each of the function's parameters.
function name_arguments(given, count,   names, total, i, shift) {
	for (i = 1; i <= count; i++)
		argument[i] = field[i + 1] ~ /^MPI_Request ?\*/ ? "request" : "unused" i
	total = split(given, names, " ")
	for (i = 1; i <= total; i++)
		if (names[i] == "...")
			shift = count - total
		else if (names[i] != "_")
			argument[i + shift] = names[i]
}

# The header's declaration, with our name in place of its own.
function declaration(text, name,   brackets) {
	if (match(text, / ?\[.*/)) {
		brackets = substr(text, RSTART)
		text = substr(text, 1, RSTART - 1)
	}
	if (text ~ /[ *][a-z][A-Za-z0-9_]*$/ && text !~ /^(const )?int$/)
		sub(/[A-Za-z0-9_]+$/, "", text)
	return text " " name brackets
}

# Turns "= EXPRESSION" into the three steps.
function expand_transfer(base, has_request) {
	before = "struct transfer transfer " before ";"
	if (base ~ /_init$/) {
		after = "request_plan(call, &transfer, request); " after
	} else if (has_request) {
		before = before " struct mpi_request *started = request_begin(call, &transfer);"
		always = "request_keep(started, result ? NULL : request); " always
	} else {
		before = before " transfer_begin(call, &transfer);"
	}
}

function print_wrapper(name, base, count,   column, i, parameters, arguments, real, has) {
	split(rows[base], column, "|")
	name_arguments(column[2], count)
	for (i = 1; i <= count; i++) {
		parameters = parameters (i > 1 ? ", " : "") declaration(field[i + 1], argument[i])
		arguments = arguments (i > 1 ? ", " : "") argument[i]
		has[argument[i]] = 1
	}
	before = trimmed(column[3])
	after = trimmed(column[4])
	always = trimmed(column[5])
	if (before ~ /^=/)
		expand_transfer(base, "request" in has)
	real = "REAL(" name ")(" arguments ")"
	print "static __attribute__((noinline)) int wrap_" name "(" (count ? parameters : "void") ")\n{"
	print "\tstruct call *call = mpi_enter(F_" name ");\n\tif (!call)\n\t\treturn " real ";"
	if ("status" in has)
		print "\tMPI_Status own_status;\n\tstatus = status == MPI_STATUS_IGNORE ? &own_status : status;"
	print "\tbool skipped = false;\n\t" before "\n\tcall_run(call);"
	print "\tint result = skipped ? MPI_SUCCESS : " real ";\n\tmpi_return(call, result);"
	print "\tif (result == MPI_SUCCESS) {\n\t\t" after "\n\t}\n\t" always
	print "\tcall_finish(call);\n\treturn result;\n}\n"
	table = table "\t[F_" name "] = (any_call *)(void (*)(void))" (name in shortcuts ? "short_" : "wrap_") name ", \\\n"
}

FILENAME ~ /shortcuts.h$/ {
	if (sub(/^static int short_/, "") && sub(/\(.*/, ""))
		shortcuts[$0] = 1
	next
}

FILENAME ~ /table$/ {
	if (/^\t/)
		row = row " " $0
	else if (/^[A-Z]/)
		row = $0
	add_row(row)
	next
}

{
	count = split($0, field, "|") - 1
	base = field[1]
	sub(/_c$/, "", base)
	if (base in rows)
		print_wrapper(field[1], base, count)
}

END { print "#define WRAPPERS \\\n" table }
