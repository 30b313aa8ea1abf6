#%Module1.0
# For Lmod and for Environment Modules. It sets no LD_LIBRARY_PATH, so a job finds the libraries that it found before.

module-whatis "aimsfs @VERSION@: why an MPI or PVM program is slow, or where it hangs"

proc ModulesHelp {} {
	puts stderr "Start with `aimsfs check`, which says what works on this machine, and `man aimsfs-tutorial`."
}

# The tree that holds this file, or that it is a link into; so the tree may be moved. A copy takes what `make install`
# wrote here. Tcl follows the links in all of a path but its last name.
set installed {}
set root [file normalize $ModulesCurrentModulefile/last]
foreach name {last @VERSION@ aimsfs modulefiles share} {
	set root [file dirname $root]
}
if {![file exists $root/lib/aimsfs/libaims.so]} {
	set root $installed
}
if {$root eq ""} {
	error "this copy cannot find aimsfs: make it a link to the file in share/modulefiles/aimsfs"
}

conflict aimsfs
prepend-path PATH $root/bin
prepend-path PKG_CONFIG_PATH $root/lib/pkgconfig

# Without MANPATH, man follows PATH. With only ours in it, man would lose the system's pages.
if {[info exists env(MANPATH)]} {
	prepend-path MANPATH $root/share/man
}

# Bash finds the completion here. The variable's default must stay in it.
if {![info exists env(XDG_DATA_DIRS)]} {
	prepend-path XDG_DATA_DIRS /usr/local/share:/usr/share
}
prepend-path XDG_DATA_DIRS $root/share
