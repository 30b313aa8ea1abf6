ROW_FILES := $(sort $(wildcard fs/rows/*.rows))
GENERATED += $B/gen/fs/all.rows
$B/gen/fs/all.rows: FORCE
	@mkdir -p $(@D) && printf '#include "%s"\n' $(ROW_FILES) >$@.new && { cmp -s $@.new $@ || cp $@.new $@; }
$(call objects,fs/row.c): $B/gen/fs/all.rows

$(call archive,fs,$(wildcard fs/*.c))
all: $(fs_A)
