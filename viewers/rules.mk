TEST_PACKAGES += chromium librsvg2-bin libxml2-utils fonts-liberation
LINT_PACKAGES += node-typescript
LINTS += lint-page

$(call archive,viewers,$(wildcard viewers/*/*.c))

# The page's modules become one script: each follows those that it needs while it loads, and loses its imports.
PAGE_MODULES := $(patsubst %,viewers/page/script/%.js,format dom slice run view bands geometry timeline totals panels moment \
	nodes player pick details find gestures report live main)
PAGE_PARTS := $B/gen/viewers/before.html $B/gen/viewers/after.html
$(call objects,viewers/page/page.c): $(PAGE_PARTS)
$(call built,viewers/page/page.c): FILE_FLAGS = -DPAGE_FOLDER='"$B/gen/viewers/"'

$B/gen/viewers/before.html: viewers/page/script/page.html viewers/page/script/page.css
	@mkdir -p $(@D) && sed -e '/^<style>$$/r viewers/page/script/page.css' -e '/^<script id="data"/q' $< >$@

$B/gen/viewers/after.html: viewers/page/script/page.html $(PAGE_MODULES)
	@mkdir -p $(@D) && sed -e '/^import .*;$$/d' -e 's/^export //' $(PAGE_MODULES) >$@.js && \
		sed -e '1,/^<script id="data"/d' -e '/^<script type="module">$$/r $@.js' $< >$@

# Tests and lint use Node.js. Debian has no playwright-core, and its ESLint cannot parse today's JavaScript.
NODE_PACKAGES := $(if $(shell command -v npm),,nodejs npm)
TEST_PACKAGES += $(NODE_PACKAGES)
LINT_PACKAGES += $(NODE_PACKAGES)
NODE_MODULES := t/page/node_modules/.package-lock.json
TEST_PRODUCTS += $(if $(NODE_PACKAGES),,$(NODE_MODULES))
$(NODE_MODULES): t/page/package-lock.json
	@cd t/page && npm ci --ignore-scripts --no-audit --no-fund --loglevel=error

.PHONY: lint-page
lint-page: $(if $(filter viewers t t/page viewers/page,$(patsubst %/,%,$(or $L,viewers))),$B/lint/page.ok)
$B/lint/page.ok: $(NODE_MODULES) $(wildcard viewers/page/script/* t/page/*.js)
	@mkdir -p $(@D) && tsc -p viewers/page/script && \
		t/page/node_modules/.bin/eslint --max-warnings 0 -c t/page/eslint.config.js viewers/page/script t/page && touch $@
