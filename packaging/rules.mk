PRODUCTS += $B/share/bash-completion/completions/aimsfs
$B/share/bash-completion/completions/aimsfs: packaging/completion.sh
	@install -D -m 644 $< $@

MODULE_FILE := share/modulefiles/aimsfs/$(VERSION)
PRODUCTS += $B/$(MODULE_FILE)
$B/$(MODULE_FILE): packaging/module.tcl
	@mkdir -p $(@D) && sed 's/@VERSION@/$(VERSION)/' $< >$@

# These run as ranks of the site's MPI, whose libraries must meet none of ours. So LZ4 is linked in, and hidden.
$B/lib/aimsfs/analyze-%: private LIBS_OF_libtrace.a = $(GUEST_LZ4) -Wl,--exclude-libs,liblz4.a

# libclang and what it needs take 200 MB, so the binary archive has an xinstrument without it.
$B/obj/packaging/job.o: xinstrument/common/job.c $B/flags
	@mkdir -p $(@D) && $(COMPILE) -UHAVE_LIBCLANG -DHAVE_LIBCLANG=0 -MMD -MP -c -o $@ $<
$(call program,dist/xinstrument,xinstrument/main.c packaging/job.c,$(xinstrument_A) $(trace_A))

PACKAGES_FOR_dist = git patchelf
TEST_PACKAGES += lmod patchelf bash-completion
TEST_PRODUCTS += $B/dist/xinstrument
