$(call feature,CLIPS,$(call has_header,clips/clips.h),libclips-dev,the diagnosis)
FILTERS_LIBS += $(if $(HAVE_CLIPS),-lclips)

RULE_FILES := $(wildcard filters/diagnosis/rules/*.clp)
PRODUCTS += $(RULE_FILES:filters/diagnosis/%=$B/share/aimsfs/%)
$B/share/aimsfs/rules/%: filters/diagnosis/rules/%
	@install -D -m 644 $< $@

# CLIPS lets a later rule or function replace an earlier one of its name, and says nothing.
LINTS += lint-rules
.PHONY: lint-rules
lint-rules:
	@! grep -ohE '^\(def(rule|function) [^ ]+' $(RULE_FILES) | sort | uniq -d | sed 's/$$/) is defined twice/' | grep .
