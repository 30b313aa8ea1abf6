# shellcheck shell=bash
# stepper PROGRAM: writes the trace `run`, of a program in the words of t/fixtures/stepper.awk.
stepper() {
	rm -f run
	awk "$(cat "$ROOT/t/fixtures/invent.awk" "$ROOT/t/fixtures/stepper.awk")
		BEGIN { seed = ${SEED:-12345}; meet(\"MPI_Init\", 1); $1; meet(\"MPI_Finalize\", 999) }" |
		sort -s -g -k 1,1 | aimsfs pack -o run
}
