# `make dist` fills in the version and the checksum, and puts the source archive beside this file.
import os

from spack_repo.builtin.build_systems.makefile import MakefilePackage

from spack.package import *

# Each variant, and the Makefile's name for it.
FEATURES = {
    "fuse": "FUSE",
    "dwarf": "DW",
    "diagnosis": "CLIPS",
    "otf2": "OTF2",
    "papi": "PAPI",
    "libclang": "LIBCLANG",
}


class Aimsfs(MakefilePackage):
    """aimsfs tells you why an MPI program is slow, or where it hangs. It records
    the unchanged binary, and serves the trace as a folder of plain files."""

    url = f"file://{os.path.dirname(os.path.abspath(__file__))}/aimsfs-@VERSION@.tar.gz"

    license("MIT")

    version("@VERSION@", sha256="@SHA256@")

    variant("fuse", default=True, description="Mount traces as folders")
    variant("dwarf", default=True, description="Give call sites a file and a line")
    variant("diagnosis", default=True, description="Say in words why a run is slow")
    variant("otf2", default=True, description="Read and write OTF2 archives")
    variant("papi", default=True, description="Read hardware counters")
    variant("libclang", default=False, description="Instrument C and C++ sources")

    depends_on("c", type="build")
    depends_on("cxx", type="build", when="+dwarf")  # its runtime demangles names
    depends_on("pkgconfig", type="build")
    depends_on("mpi")
    depends_on("lz4 +pic libs=shared,static")  # the monitor links it in
    depends_on("xxhash@0.8:")

    # Only the system's fusermount3 may mount for a user, so Spack's must not stand before it.
    depends_on("libfuse@3.2: ~utils", when="+fuse")
    depends_on("elfutils", when="+dwarf")
    depends_on("clips@6.30", when="+diagnosis")
    depends_on("otf2@3:", when="+otf2")
    depends_on("papi@6:", when="+papi")
    depends_on("llvm +clang", when="+libclang")

    requires("platform=linux")

    @property
    def build_targets(self):
        # The Makefile would take whatever it finds on the system.
        settings = [f"MPICC={self.spec['mpi'].mpicc}", "HAVE_PVM="]
        for name, feature in FEATURES.items():
            if self.spec.satisfies(f"~{name}"):
                settings.append(f"HAVE_{feature}=")
        if self.spec.satisfies("+libclang"):
            settings.append(f"LLVM_PREFIX={self.spec['llvm'].prefix}")
        return settings

    @property
    def install_targets(self):
        return ["install", f"PREFIX={self.prefix}", *self.build_targets]
