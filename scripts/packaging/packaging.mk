# Manual pages, completions, installation and packages. Included by the top Makefile.
#
#   make install, make uninstall   under $(DESTDIR)$(PREFIX)
#   make install-apparmor          lets the installed binary make user namespaces on Ubuntu
#   make dist, make deb            a source archive and a Debian package, in build/

.PHONY: install uninstall install-apparmor dist deb

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
DATADIR ?= $(PREFIX)/share
MANDIR ?= $(DATADIR)/man
DOCDIR ?= $(DATADIR)/doc/cordon
BASHDIR ?= $(DATADIR)/bash-completion/completions
ZSHDIR ?= $(DATADIR)/zsh/site-functions
FISHDIR ?= $(DATADIR)/fish/vendor_completions.d

PACKAGING := scripts/packaging
PROGRAM := $(BUILD)/cordon
SHARE := $(BUILD)/share
DOCS := $(wildcard docs/*.md docs/*.json)
DIST_FILES := $(wildcard .ci .clang-format .clang-tidy .gitignore LICENSE* Makefile *.md) \
	base broker cli docs examples ipc monitor policy profiles sandbox scripts tests worker

all: $(addprefix $(SHARE)/cordon.,1 5 bash zsh fish)

# $(call manual,SUMMARY)
manual = awk -v section=$(subst .,,$(suffix $@)) -v version=$(VERSION) -v summary='$1' \
	-v date=$$(date -uI $(if $(SOURCE_DATE_EPOCH),-d @$(SOURCE_DATE_EPOCH),-r $<)) \
	-f $(PACKAGING)/manual.awk $< >$@

$(SHARE)/cordon.1: docs/commands.md $(PACKAGING)/manual.awk Makefile | $(SHARE)
	@$(call manual,run a command with only what it declares and a ceiling allows)

$(SHARE)/cordon.5: docs/policy.md $(PACKAGING)/manual.awk Makefile | $(SHARE)
	@$(call manual,declarations and ceilings)

$(SHARE)/cordon.%: $(PACKAGING)/completions/cordon.% $(PACKAGING)/completions/complete.awk | $(SHARE)
	@sed -e '/^@COMPLETE_AWK@$$/{r $(lastword $^)' -e 'd;}' $< >$@

$(SHARE):
	@mkdir -p $@

# Install and uninstall share this list: $(call each_file,ACTION) calls ACTION with the mode, the
# source and the destination of each file.
define each_file
$(call $1,755,$(PROGRAM),$(BINDIR)/cordon)
$(call $1,644,$(SHARE)/cordon.1,$(MANDIR)/man1/cordon.1)
$(call $1,644,$(SHARE)/cordon.5,$(MANDIR)/man5/cordon.5)
$(call $1,644,$(SHARE)/cordon.bash,$(BASHDIR)/cordon)
$(call $1,644,$(SHARE)/cordon.zsh,$(ZSHDIR)/_cordon)
$(call $1,644,$(SHARE)/cordon.fish,$(FISHDIR)/cordon.fish)
$(call $1,755,$(PACKAGING)/setup-apparmor,$(DATADIR)/cordon/setup-apparmor)
$(call $1,644,$(PACKAGING)/apparmor.profile,$(DATADIR)/cordon/apparmor.profile)
@$(foreach page,$(DOCS),$(call $1,644,$(page),$(DOCDIR)/$(notdir $(page))) &&) true
endef

# The shell would expand the ~ of PREFIX=~/.local, but it sees the path quoted.
quoted = '$(DESTDIR)$(subst ','\'',$(if $(filter ~/%,$(firstword $1)),$(subst ^~,$(HOME),^$1),$1))'
install_file = install -D -m $1 $2 $(call quoted,$3)
remove_file = rm -f $(call quoted,$3)
setup_apparmor = $(PACKAGING)/setup-apparmor $1 $(call quoted,$(BINDIR)/cordon) '$(DESTDIR)'

install: all
	$(call each_file,install_file)

uninstall:
	@$(call setup_apparmor,remove)
	$(call each_file,remove_file)
	@rmdir $(call quoted,$(DATADIR)/cordon) $(call quoted,$(DOCDIR)) 2>/dev/null || true

install-apparmor: $(filter install,$(MAKECMDGOALS))
	@$(call setup_apparmor,add)

dist:
	@mkdir -p $(BUILD)
	tar -czf $(BUILD)/cordon-$(VERSION).tar.gz --sort=name --owner=0 --group=0 --numeric-owner \
		--mode=go=rX --exclude=__pycache__ --transform='flags=rh;s,^,cordon-$(VERSION)/,' $(DIST_FILES)

# A package takes its libraries, and their security fixes, from the distribution.
$(BUILD)/cordon-dynamic: $(BUILD)/cli/main.o $(BUILD)/libcordon.a
	$(CC) $(ALL_CFLAGS) $(ALL_LDFLAGS) -o $@ $^ $(DYNAMIC_LIBS)

deb: all $(BUILD)/cordon-dynamic
	@rm -rf $(BUILD)/deb
	@$(MAKE) --silent --old-file=$(BUILD)/cordon install PROGRAM=$(BUILD)/cordon-dynamic \
		DESTDIR=$(BUILD)/deb/debian/cordon PREFIX=/usr ZSHDIR=/usr/share/zsh/vendor-completions
	@$(PACKAGING)/deb/build $(BUILD)/deb $(VERSION) $(ARCH) $(BUILD)
