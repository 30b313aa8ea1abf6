# What leaves the checkout: see aimsfs-install(7).
.PHONY: install uninstall dist dist-source dist-binary dist-spack deb

INSTALLED = $(PRODUCTS:$B/%=%)
copy_products = for file in $(INSTALLED); do \
	install -D -m "$$(test -x $B/$$file && echo 755 || echo 644)" $B/$$file "$1/$$file" || exit; done

# The module file learns the prefix, in case a site copies it among its others.
install: all
	@$(call copy_products,$(DESTDIR)$(PREFIX))
	@INSTALLED=$$(realpath -ms "$(PREFIX)") awk '/^set installed / { $$3 = "{" ENVIRON["INSTALLED"] "}" } 1' \
		$B/$(MODULE_FILE) >"$(DESTDIR)$(PREFIX)/$(MODULE_FILE)"
	@echo "installed in $(DESTDIR)$(PREFIX); \`$(PREFIX)/bin/aimsfs check\` says what works here"

uninstall:
	@for file in $(INSTALLED); do rm -f "$(DESTDIR)$(PREFIX)/$$file"; done
	@for own in "$(DESTDIR)$(PREFIX)"/*/aimsfs "$(DESTDIR)$(PREFIX)"/share/modulefiles/aimsfs; do \
		[ ! -d "$$own" ] || find "$$own" -type d -empty -delete; done

dist: dist-source dist-binary dist-spack

SOURCE_ARCHIVE = $B/aimsfs-$(VERSION).tar.gz
dist-source:
	@mkdir -p $B && git archive --prefix=aimsfs-$(VERSION)/ -o $(SOURCE_ARCHIVE) HEAD
	@echo $(SOURCE_ARCHIVE)

BINARY_NAME = aimsfs-$(VERSION)-linux-$(shell uname -m)
LINKED_IN = liblz4-dev libxxhash-dev $(if $(HAVE_CLIPS),libclips-dev)
dist-binary: all $B/dist/xinstrument
	@rm -rf $B/dist/$(BINARY_NAME) && $(call copy_products,$B/dist/$(BINARY_NAME))
	@install $B/dist/xinstrument $B/dist/$(BINARY_NAME)/bin
	@CC='$(CC)' packaging/carry.sh $B/dist/$(BINARY_NAME) $(LINKED_IN)
	@tar -C $B/dist --owner=0 --group=0 --mode=go=rX --sort=name -czf $B/$(BINARY_NAME).tar.gz $(BINARY_NAME)
	@echo $B/$(BINARY_NAME).tar.gz

# The recipe takes the source archive from its own folder, so the repository may be copied anywhere.
SPACK_REPOSITORY = $B/spack/spack_repo/aimsfs
dist-spack: dist-source
	@rm -rf $(SPACK_REPOSITORY) && mkdir -p $(dir $(SPACK_REPOSITORY)) && cp -R packaging/spack $(SPACK_REPOSITORY)
	@cp $(SOURCE_ARCHIVE) $(SPACK_REPOSITORY)/packages/aimsfs
	@sed -i "s/@VERSION@/$(VERSION)/; s/@SHA256@/$$(sha256sum <$(SOURCE_ARCHIVE) | cut -c -64)/" \
		$(SPACK_REPOSITORY)/packages/aimsfs/package.py
	@echo $(SPACK_REPOSITORY)

deb: all
	@rm -rf $B/deb && $(call copy_products,$B/deb/debian/aimsfs/usr)
	@packaging/deb.sh $B/deb $(VERSION)
