import glob
import os

from spack_repo.builtin.build_systems.generic import Package

from spack.package import *


class Clips(Package):
    """The CLIPS rule engine, as the static library that the diagnosis of aimsfs links."""

    homepage = "https://www.clipsrules.net"
    url = "https://downloads.sourceforge.net/project/clipsrules/CLIPS/6.30/clips_core_source_630.zip"

    version(
        "6.30", sha256="01555b257efae281199b82621ad5cc1106a395acc095b9ba66f40fe50fe3ef1c", url=url
    )

    depends_on("c", type="build")
    depends_on("gmake", type="build")

    def install(self, spec, prefix):
        with working_dir(os.path.dirname(find(self.stage.source_path, "clips.h")[0])):
            objects = [name[:-1] + "o" for name in sorted(glob.glob("*.c")) if name != "main.c"]
            make("-f", os.devnull, "CFLAGS=-O2 -fPIC -std=gnu89 -fno-strict-aliasing -w", *objects)
            mkdirp(prefix.lib, prefix.include.clips)
            which("ar", required=True)("rcs", join_path(prefix.lib, "libclips.a"), *objects)
            install("*.h", prefix.include.clips)
