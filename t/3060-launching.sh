#!/bin/bash
# Whatever stands between `record` and the program: wrapper scripts, a site's LD_PRELOAD, task farms and Slurm.
. "$(dirname "$0")/mpi/lib.sh"
. "$ROOT/t/mpi/hosts.sh"

# A library that writes the name of each program that loads it into ./loaded.
make_tool() {
	cat >tool.c <<-END
		#include <stdio.h>
		extern char *program_invocation_short_name;
		__attribute__((constructor)) static void loaded(void)
		{ FILE *file = fopen("$PWD/loaded", "a"); fprintf(file, "%s\n", program_invocation_short_name); fclose(file); }
	END
	cc -shared -fPIC -o tool.so tool.c
}

# A program without MPI that leaves a mark, named by its argument.
make_marker() {
	echo '#include <aims.h>
int main(int count, char **words) { aims_mark(words[count - 1]); return 0; }' >marker.c
	cc -I"$BUILD/include" -o marker marker.c "$BUILD/lib/libaims-probes.a" -ldl
}

marks() {
	aimsfs cat "$1" events | awk '$5 == "mark" { print $6 }' | sort | xargs
}

wrapped() {
	make_tool
	compile endings
	printf '%s\n' '#!/bin/sh' "LD_PRELOAD=$PWD/tool.so exec \"\$@\"" >by-sh
	printf '%s\n' '#!/bin/bash' "unset LD_PRELOAD; export LD_PRELOAD=$PWD/tool.so; \"\$@\"; exit" >by-bash
	chmod +x by-*
	record 1 ./by-sh ./endings : -n 1 ./by-bash ./endings
	is_exact
	same "$(fact nodes) $(grep -c endings loaded)" "2 2"
}
for_each_mpi "a wrapper that sets LD_PRELOAD anew is recorded, with the wrapper's library" wrapped

every_way() {
	need python3
	make_tool
	make_marker
	cc -o starter "$ROOT/t/mpi/starter.c"
	local ways='execl execle execlp execv execve execveat execvp execvpe fexecve popen posix_spawn posix_spawnp system vfork'
	cat >job <<-END
		set -e
		for way in $ways; do ./starter \$way $PWD/tool.so ./marker \$way; done
		env -i LD_PRELOAD=$PWD/tool.so ./marker wiped
		python3 -c 'import subprocess; subprocess.run(["./marker", "x-python"], env={"LD_PRELOAD": "$PWD/tool.so"}, check=True)'
		env -u LD_PRELOAD ./marker y-unset
		env -u LD_PRELOAD AIMSFS_KEEP_ENV=1 ./marker z-kept
	END
	aimsfs record -- sh job
	same "$(marks trace.aims)" "$ways wiped x-python y-unset"
	same "$(grep -c marker loaded)" 16
}
check 'every way to start a program keeps the monitor, even with an empty environment' under openmpi every_way

adds_only_its_own() {
	aimsfs record -- env -i ONE=1 ASAN_OPTIONS=own=1 env >inside
	same "$(grep -vE '^(AIMSFS_|(OMPI|PRTE)_MCA_.*launch_agent=)' inside | xargs)" \
		"ONE=1 LD_PRELOAD=$BUILD/lib/aimsfs/libaims.so ASAN_OPTIONS=own=1:verify_asan_link_order=0"
	LD_PRELOAD=$BUILD/lib/aimsfs/libaims.so env -i ONE=1 env >outside
	same "$(cat outside)" ONE=1
}
check 'only the variables of the monitor are put back, and none outside a recorded job' adds_only_its_own

# shellcheck disable=SC2016
odd_values_travel() {
	make_tool
	compile endings
	wire_two_hosts
	local folder
	for folder in lib lib64 "lib/$(cc -print-multiarch)"; do
		install -D tool.so "site/$folder/tool.so"
	done
	mkdir parts
	HIDDEN=$PWD/parts LD_PRELOAD=$PWD/site/'$LIB'/tool.so limited nsenter -t "$FIRST_HOST" -n -u \
		env TMPDIR="$PWD/parts" aimsfs record --exclude-regions '"a \ $b`' -- env TMPDIR="$TMPDIR" "mpirun.$MPI" -n 2 \
		-H 10.7.0.1,10.7.0.2 --mca plm_rsh_agent "$ROOT/t/mpi/remote-shell.sh" --mca btl self,tcp \
		sh -c 'printenv AIMSFS_EXCLUDE_REGIONS; exec ./endings' >printed
	is_exact
	same "$(grep -c endings loaded) $(grep -cxF '"a \ $b`' printed)" "2 2"
}
# shellcheck disable=SC2016
check 'a $LIB in LD_PRELOAD, or quotes in an option, reach the ranks on another host' under openmpi odd_values_travel

farm() {
	compile endings
	SLURM_PROCID=1 limited aimsfs record -- "mpirun.$MPI" -n 2 ./endings 2>said
	is_exact
	same "$(cat said)" ""
	leaves_no_parts
}
for_each_mpi 'a task of a farm that runs a launcher writes its own trace' farm

farm_of_programs() {
	make_marker
	compile long
	SLURM_PROCID=2 aimsfs record -o plain.aims -- ./marker alone
	same "$(marks plain.aims)" alone
	SLURM_PROCID=3 limited aimsfs record -- ./long 1 2>said
	same "$(fact nodes) $(fact complete) $(cat said)" "1 yes "
	leaves_no_parts
}
check 'likewise one that runs a program without a launcher' under openmpi farm_of_programs

# The stand-in reads SLURM_EXPORT_ENV as srun(1) describes --export.
# shellcheck disable=SC2016
not_exported() {
	make_marker
	cat >srun <<-'END'
		#!/bin/bash
		IFS=, read -ra items <<<"${SLURM_EXPORT_ENV/#NONE/}"
		for i in "${!items[@]}"; do [[ ${items[i]} == *=* ]] || items[i]+==${!items[i]}; done
		exec env -i AIMSFS_KEEP_ENV=1 env -i "${items[@]}" "$@"
	END
	chmod +x srun
	local step=(./srun sh -c 'echo "${ONE-no} ${TWO-no} $AIMSFS_REGIONS"; ./marker step')
	ONE=1 TWO=2 SLURM_EXPORT_ENV=NONE aimsfs record -o none.aims --regions '*,a' -- "${step[@]}" >printed
	ONE=1 TWO=2 SLURM_EXPORT_ENV=ONE,LD_PRELOAD=libm.so.6 aimsfs record -o some.aims -- "${step[@]}" >>printed
	same "$(marks none.aims) $(marks some.aims) $(xargs <printed)" "step step no no *,a 1 no"
}
check 'after sbatch --export=NONE, srun passes on the monitor and nothing else' under openmpi not_exported

finish
