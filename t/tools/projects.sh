#!/bin/bash
# Projects that others wrote build through xinstrument by their own build systems, and pass their own tests with
# every region left. It fetches them from Debian, and takes some minutes. ONLY=NAME picks one.
. "$(dirname "$0")/../lib/harness.sh"
. "$ROOT/t/lib/debian.sh"
. "$ROOT/t/fixtures/xinstrument/lib.sh"
PROBED=(xinstrument -k 'routine,loop')

# by_cmake PACKAGE COMPILER CMAKE-ARGUMENT...: with the launcher for compilers alone.
by_cmake() {
	need cmake "$2"
	debian_source "$1"
	cd "$1"
	cmake -S . -B out -DCMAKE_BUILD_TYPE=RelWithDebInfo -DCMAKE_CXX_COMPILER="$2" \
		-DCMAKE_CXX_COMPILER_LAUNCHER="$(IFS=';' && echo "${PROBED[*]}")" "${@:3}"
	cmake --build out -j 2 2>&1 | tee build.log
	(cd out && ctest --output-on-failure)
}

# judge COMMAND...: records the project's test, and reports on that and on build.log.
judge() {
	local regions
	record "$@"
	same "$(aimsfs cat trace.aims info | value complete)" yes
	paths >paths.txt
	regions=$(aimsfs cat trace.aims profile | awk '$10 == "region" { n++; entries += $2 } END { print n, "regions,", entries }')
	{
		echo "# ${PWD##*/}: $(matching -cE 'Building (CXX|Fortran) object|^xinstrument -.*\.cpp' build.log) compiles," \
			"$(matching -c '^xinstrument: .*\(compiled plain\|cannot parse\)' build.log) not wholly parsed;" \
			"$regions entries"
		matching -h '^xinstrument: ' build.log | sort -u | sed 's/^/#   /'
	} >>"$SCRATCH/report"
}

tinyxml2() {
	debian_source tinyxml2
	cd tinyxml2
	mkdir -p resources/out
	make -j 2 CXX="${PROBED[*]} g++" check 2>&1 | tee build.log
	judge ./xmltest
}
check 'tinyxml2, by make with CXX=' tinyxml2

jsoncpp() {
	# It would put ccache in the launcher's place.
	by_cmake libjsoncpp g++ -DCCACHE_EXECUTABLE= -DBUILD_STATIC_LIBS=OFF -DBUILD_OBJECT_LIBS=OFF -DJSONCPP_WITH_POST_BUILD_UNITTEST=OFF
	judge out/bin/jsoncpp_test
}
check 'jsoncpp, by CMake and make' jsoncpp

muparser() {
	need ninja
	by_cmake muparser clang++ -G Ninja -DENABLE_OPENMP=OFF
	judge out/t_ParserTest
}
check 'muparser, by CMake and Ninja, with clang' muparser

netcdf_fortran() {
	need cmake ninja gfortran nc-config
	debian_source netcdf-fortran
	cd netcdf-fortran
	FC=gfortran cmake -S . -B out -G Ninja -DCMAKE_BUILD_TYPE=None -DCMAKE_Fortran_FLAGS=-fallow-argument-mismatch \
		-DCMAKE_Fortran_COMPILER_LAUNCHER="$(IFS=';' && echo "${PROBED[*]}")"
	cmake --build out -j 2 2>&1 | tee build.log
	(cd out && ctest --output-on-failure)
	judge "$(find out -type f -name '*f90tst_vars4')"
}
check 'netcdf-fortran, by CMake and Ninja' netcdf_fortran

cat "$SCRATCH/report"
finish
