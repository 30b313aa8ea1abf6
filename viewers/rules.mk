TEST_PACKAGES += chromium librsvg2-bin libxml2-utils fonts-liberation
LINT_PACKAGES += node-typescript
LINTS += lint-page

$(call archive,viewers,$(wildcard viewers/*/*.c))

# A page's modules become one script: each follows those that it needs while it loads, and loses its imports.
SHARED_MODULES := format dom theme states tables band sketch
MODULES_OF_page := $(SHARED_MODULES) axis slice computing source run tree view address totals search geometry bands \
	labels traffic timeline profile matrix moment nodes player pick details flame calltree prediction findings selection \
	find gestures keys status strip heading resources tabs live main
MODULES_OF_diff := $(SHARED_MODULES) diff
$(call objects,viewers/page/document.c): $(foreach name,page diff,$B/gen/viewers/$(name).before $B/gen/viewers/$(name).after)
$(call built,viewers/page/document.c): FILE_FLAGS = -DPAGE_FOLDER='"$B/gen/viewers/"'

$B/gen/viewers/%.before: viewers/page/script/%.html viewers/page/script/page.css
	@mkdir -p $(@D) && sed -e '/^<style>$$/r viewers/page/script/page.css' -e '/^<script id="data"/q' $< >$@

$B/gen/viewers/%.after: viewers/page/script/%.html $(wildcard viewers/page/script/*.js)
	@mkdir -p $(@D) && sed -e '/^import .*;$$/d' -e 's/^export //' $(MODULES_OF_$*:%=viewers/page/script/%.js) >$@.js && \
		sed -e '1,/^<script id="data"/d' -e '/^<script type="module">$$/r $@.js' $< >$@

# Tests and lint use Node.js. Debian has no playwright-core, and its ESLint cannot parse today's JavaScript.
NODE_PACKAGES := $(if $(shell command -v npm),,nodejs npm)
TEST_PACKAGES += $(NODE_PACKAGES)
NODE_MODULES := t/page/node_modules/.package-lock.json
TEST_PRODUCTS += $(if $(NODE_PACKAGES),,$(NODE_MODULES))
$(NODE_MODULES): t/page/package-lock.json
	@cd t/page && npm ci --ignore-scripts --no-audit --no-fund --loglevel=error

# What CI has no time for: all of the page's tests in Firefox, and its figures on large and on recorded runs.
PACKAGES_FOR_page-check = $(TEST_PACKAGES) firefox-esr
.PHONY: page-check lint-page
page-check: all $(NODE_MODULES) $B/t/page/attach
	@BUILD=$(abspath $B) PAGE_BROWSER=firefox-esr t/8100-page.sh && BUILD=$(abspath $B) t/page/thorough.sh

lint-page: $(if $(filter viewers t t/page viewers/page,$(patsubst %/,%,$(or $L,viewers))),$B/lint/page.ok)
$B/lint/page.ok: $(NODE_MODULES) $(wildcard viewers/page/script/* t/page/*.js)
	@mkdir -p $(@D) && tsc -p viewers/page/script && \
		t/page/node_modules/.bin/eslint --max-warnings 0 -c t/page/eslint.config.js viewers/page/script t/page && touch $@
