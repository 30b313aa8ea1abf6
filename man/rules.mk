PAGES := $(foreach page,$(wildcard man/*.[1-7]),$B/share/man/man$(subst .,,$(suffix $(page)))/$(notdir $(page)))
PRODUCTS += $(PAGES)
LINTS += lint-manual

.SECONDEXPANSION:
$(PAGES): man/$$(@F)
	@install -D -m 644 $< $@

.PHONY: lint-manual
lint-manual: $(PAGES)
	@mandoc -Tlint -Wwarning $^

PRODUCTS += $B/share/aimsfs/flame.c
$B/share/aimsfs/flame.c: man/flame.c
	@install -D -m 644 $< $@
