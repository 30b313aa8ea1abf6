$(call program,t/bench/generate,t/bench/generate.c,$(trace_A))
TEST_PRODUCTS += $B/t/bench/generate
TEST_PACKAGES += eztrace otf2-tools
PACKAGES_FOR_bench = uftrace linux-perf
