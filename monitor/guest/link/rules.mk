# What programs include and link. It goes into other people's executables, so it needs no sanitizer's library, and
# has no probes of its own when CC is xinstrument.
$(call built,monitor/guest/link/probes.c): FILE_FLAGS = -fPIC -fvisibility=hidden -fno-sanitize=all -fno-lto -DAIMS_DISABLE
PRODUCTS += $B/lib/libaims-probes.a $B/include/aims.h $B/include/aimsf.h $B/lib/pkgconfig/aims.pc

$B/lib/libaims-probes.a: $(call objects,monitor/guest/link/probes.c)
	@mkdir -p $(@D) && rm -f $@ && $(AR) rcs $@ $^

$B/include/aims.h: monitor/guest/link/aims.h
	@install -D -m 644 $< $@

$B/include/aimsf.h: monitor/guest/link/aimsf.inc
	@install -D -m 644 $< $@

$B/lib/pkgconfig/aims.pc: monitor/guest/link/aims.pc.in $B/flags
	@mkdir -p $(@D) && sed 's/@VERSION@/$(VERSION)/' $< >$@
