$(call feature,CLIPS,$(call has_header,clips/clips.h),libclips-dev,the diagnosis)
FILTERS_LIBS += $(if $(HAVE_CLIPS),-lclips)

RULE_FILES := $(wildcard filters/diagnosis/rules/*.clp)
PRODUCTS += $(RULE_FILES:filters/diagnosis/%=$B/share/aimsfs/%)
$B/share/aimsfs/rules/%: filters/diagnosis/rules/%
	@install -D -m 644 $< $@
