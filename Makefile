# `make` builds build/cordon. CC, CFLAGS, CPPFLAGS, LDFLAGS and PKG_CONFIG work as usual.
#   WERROR=1    treat warnings as errors
#   SANITIZE=1  build with AddressSanitizer and UBSan, in build/sanitize;
#               SANITIZE=thread with ThreadSanitizer, in build/threads
#   STATIC=     link every library dynamically (it costs start-up time)
VERSION := 0.2.0

PKG_CONFIG ?= pkg-config
CFLAGS ?= -O2 -g
ARCH := $(firstword $(subst -, ,$(shell $(CC) -dumpmachine)))
IS_CROSS := $(filter-out $(shell uname -m),$(ARCH))
CC_FOR_BUILD ?= $(if $(IS_CROSS),cc,$(CC))
PKG_CONFIG_FOR_BUILD ?= $(if $(IS_CROSS),pkg-config,$(PKG_CONFIG))

PACKAGES := libseccomp libcap libcjson yaml-0.1 tre
STATIC ?= seccomp cap yaml cjson tre

WARNINGS := -Wall -Wextra -Wshadow -Wconversion -Wformat=2 -Wstrict-prototypes \
	-Wmissing-prototypes -Wvla -Wundef -Wno-missing-field-initializers -Wno-format-nonliteral \
	$(if $(WERROR),-Werror)
HARDENING := -fPIE -fstack-protector-strong -fstack-clash-protection \
	$(if $(filter x86_64,$(ARCH)),-fcf-protection,-mbranch-protection=standard)
ifeq ($(SANITIZE),thread)
BUILD ?= build/threads
HARDENING += -fsanitize=thread
else ifdef SANITIZE
BUILD ?= build/sanitize
HARDENING += -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
else
BUILD ?= build
HARDENING += -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2
endif

# A library is linked statically if it is in STATIC and its archive is installed.
link_flag = $(or $(if $(filter $(1:-l%=%),$(STATIC)),$(filter /%,$(shell $(CC) -print-file-name=$(1:-l%=lib%.a)))),$1)
DYNAMIC_LIBS := $(shell $(PKG_CONFIG) --libs $(PACKAGES)) -ldl
LIBS := $(foreach flag,$(DYNAMIC_LIBS),$(call link_flag,$(flag)))
INCLUDES := -I. -include base/libc.h $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags $(PACKAGES)))
ALL_CFLAGS := -std=gnu2x -D_GNU_SOURCE -DCORDON_VERSION='"$(VERSION)"' $(INCLUDES) $(WARNINGS) \
	$(HARDENING) $(CPPFLAGS) $(CFLAGS)
ALL_LDFLAGS := -pie -Wl,-z,relro,-z,now,-z,noexecstack,--as-needed,--gc-sections $(LDFLAGS)

SOURCES := $(filter-out cli/main.c,$(wildcard base/*.c policy/*/*.c ipc/*.c sandbox/*.c worker/*.c \
	broker/*.c monitor/*/*.c cli/*.c))
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o) $(BUILD)/generated/builtins.o $(BUILD)/generated/filters.o
DATA := $(sort $(wildcard profiles/*.list profiles/ceilings/*.yml))
SYSCALL_LISTS := $(wildcard profiles/syscalls/*.list)
FILTERS := strict default nested no_setgid nested_pinned nested_root trace trace_datagrams \
	landlock_only landlock_only_offline landlock_only_no_unix landlock_only_root \
	landlock_only_metadata landlock_only_network broker \
	landlock_only_metadata_root landlock_only_network_root \
	worker worker_sockets worker_gateway trace_connections

.PHONY: all clean
.DELETE_ON_ERROR:
all: $(BUILD)/cordon

$(BUILD)/cordon: $(BUILD)/cli/main.o $(BUILD)/libcordon.a
	$(CC) $(ALL_CFLAGS) $(ALL_LDFLAGS) -o $@ $^ $(LIBS)

$(BUILD)/libcordon.a: $(OBJECTS)
	@rm -f $@
	@$(AR) rcs $@ $^

$(BUILD)/%.o: %.c Makefile
	@mkdir -p $(@D)
	@echo "  CC $<"
	@$(CC) $(ALL_CFLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/generated/%.o: $(BUILD)/generated/%.c
	@$(CC) $(ALL_CFLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/generated/builtins.c: scripts/build/embed $(DATA)
	@mkdir -p $(@D)
	@scripts/build/embed $(DATA) >$@

$(BUILD)/generated/filters.c: $(BUILD)/compile_filters $(SYSCALL_LISTS) Makefile
	@mkdir -p $(@D)
	$(BUILD)/compile_filters $(ARCH) profiles/syscalls $(FILTERS) >$@

$(BUILD)/compile_filters: scripts/build/compile_filters.c
	@mkdir -p $(@D)
	@$(CC_FOR_BUILD) -std=gnu2x -D_GNU_SOURCE -O1 $(WARNINGS) -o $@ $< \
		$(shell $(PKG_CONFIG_FOR_BUILD) --cflags --libs libseccomp)

clean:
	rm -rf build

-include $(OBJECTS:.o=.d) $(BUILD)/cli/main.d
include scripts/packaging/packaging.mk
-include tests/tests.mk
