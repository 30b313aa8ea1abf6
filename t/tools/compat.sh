#!/bin/bash
# `make compat`: the MPI tests, with this build, under versions that Debian lacks. They are fetched into the folder $1
# from conda-forge, once. Further arguments pick among the names below; ONLY picks checks, as everywhere.
#
# Each check of for_each_mpi in SCRIPTS takes part, and `exact` then also compares the output with that of a plain run.
set -eu -o pipefail
mkdir -p "$1"
folder=$(realpath "$1")
shift
cd "$(dirname "$0")/../.."
read -ra SCRIPTS <<<"${SCRIPTS:-$(echo t/3050-*.sh t/31*.sh t/3200-*.sh t/3300-*.sh t/mpi/versions.sh)}"

# name, kind, package, C compiler, Fortran compiler
VERSIONS='
openmpi-5 openmpi openmpi=5 mpicc mpif90
mpich-3.4 mpich mpich=3.4 mpicc mpif90
mpich-5 mpich mpich=5 mpicc mpif90
mpi-abi mpich mpich=5 mpicc_abi -'

fetch() {
	[ ! -e "$prefix/fetched" ] || return 0
	command -v micromamba >/dev/null || { echo "make compat needs micromamba" >&2 && exit 1; }
	MAMBA_ROOT_PREFIX=$folder/cache micromamba create -q -y -p "$prefix" --override-channels -c conda-forge \
		"$package" mpi4py=4
	touch "$prefix/fetched"
}

# stand_in NAME COMMAND...: the tests know an MPI's commands by Debian's names.
stand_in() {
	printf '#!/bin/bash\nexec%s "$@"\n' "$(printf ' %q' "${@:2}")" >"$commands/$1"
	chmod +x "$commands/$1"
}

run_scripts() (
	commands=$(mktemp -d)
	trap 'rm -rf "$commands"' EXIT
	stand_in "mpicc.$kind" "$prefix/bin/$c" "-Wl,-rpath,$prefix/lib"
	stand_in "mpif90.$kind" "$prefix/bin/$fortran" "-Wl,-rpath,$prefix/lib"
	[ "$fortran" != - ] || stand_in "mpif90.$kind" sh -c 'echo "this interface has no Fortran" >&2; exit 77'
	stand_in "mpirun.$kind" "$prefix/bin/mpirun"
	export PATH=$commands:$PATH OMPI_CC=gcc OMPI_FC=gfortran MPICH_CC=gcc MPICH_FC=gfortran
	export PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe PRTE_MCA_hwloc_default_binding_policy=none
	# Open MPI's other transports print complaints, with process numbers, on a host without a network.
	export OMPI_MCA_pml=ob1 OMPI_MCA_btl_tcp_if_include=lo OMPI_MCA_osc=^ucx
	export OTHER_MPI=$kind OTHER_PREFIX=$prefix EXACT_RUN=record_alike
	for script in "${SCRIPTS[@]}"; do
		"$script" </dev/null 2>&1 | tee "$commands/log" || grep -q '^not ok' "$commands/log" ||
			echo "not ok - $script ended early"
	done
)

while read -r name kind package c fortran; do
	[[ -n $name && " ${*:-$name} " == *" $name "* ]] || continue
	prefix=$folder/${package/=/-}
	fetch >&2 </dev/null
	run_scripts | sed "s/^/$name: /"
done <<<"$VERSIONS" | awk '
	/^[^ ]*: 1\.\./ { next }
	{ print; fflush() }
	/^[^ ]*: ok.*# SKIP/ { skipped++; next }
	/^[^ ]*: ok/ { passed++ }
	/^[^ ]*: not ok/ { failed++ }
	END { printf "%d passed, %d failed, %d skipped\n", passed, failed, skipped; exit failed || !passed }'
