# From the prototypes of every MPI, those that the one named `own` lacks. A function's parameters are the same in all,
# so with these a backend also serves later versions of its MPI. Some headers make macros of those that are left out.
BEGIN { FS = "|" }
FILENAME ~ "/" own "/prototypes$" { has[$1] = 1 }
!/^(T|Aint)_|f08|_[cf]2[cf]/ && !seen[$1]++ {
	gsub(/MPI_[A-Za-z_]*_function(_c)?/, "void")
	names[++count] = $1
	rows[count] = $0
}
END {
	for (i = 1; i <= count; i++)
		if (!(names[i] in has))
			print rows[i]
}
