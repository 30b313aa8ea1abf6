$(call program,t/bench/generate,t/bench/generate.c,$(trace_A))
TEST_PRODUCTS += $B/t/bench/generate
TEST_PACKAGES += eztrace otf2-tools
PACKAGES_FOR_bench = uftrace linux-perf

$(call program,t/counting,t/tools/counting.c $(wildcard fs/commands/*.c),$(UNIT_ARCHIVES))
$B/t/counting: FILE_LIBS = $(foreach name,messages_open points_take flow_run rewrite_events,-Wl,--wrap=$(name))
TEST_PRODUCTS += $B/t/counting

$(call program,t/bench/pass,t/bench/pass.c,$(trace_A))
TEST_PRODUCTS += $B/t/bench/pass

$(call program,t/bench/least,t/bench/least.c,$(trace_A))
TEST_PRODUCTS += $B/t/bench/least

$(call program,t/bench/unpack,t/bench/unpack.c,$(record_A) $(trace_A))
TEST_PRODUCTS += $B/t/bench/unpack
