# From a preprocessed mpi.h, a line for each function: its name without MPI_, then its parameters, split by `|`.
BEGIN { RS = ";" }
{ gsub(/[ \t\n]+/, " ") }
/typedef/ || !match($0, /(int|double|MPI_[A-Za-z]+) MPI_([A-Z][a-z]|T_)[a-z0-9_]* ?\(/) { next }
{
	name = substr($0, RSTART, RLENGTH)
	parameters = substr($0, RSTART + RLENGTH)
	sub(/^[^ ]* MPI_/, "", name)
	sub(/ ?\($/, "", name)
	sub(/ ?\) ?$/, "", parameters)
	sub(/^ /, "", parameters)
	sub(/ ?, ?\.\.\.$/, "", parameters)
	gsub(/ ?, ?/, "|", parameters)
	if (!seen[name]++)
		print name (parameters == "void" ? "" : "|" parameters)
}
