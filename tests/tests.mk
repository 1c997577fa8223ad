# Tests, lint and benchmarks. Included by the top Makefile.
#
#   make test                       everything
#   make test ONLY="confinement grant"    tests/e2e/NAME.bats or tests/unit/NAME_test.c alone
#   make test FILTER=timeout        end-to-end tests whose name matches
#   make test PASS=user             one pass (user or root) instead of both
#   make test-vm GUESTS=6.1         the end-to-end tests on other kernels, under qemu
#   make stress SEED=7              the fault, race, stress and model tests at full size
#   make test-real ONLY=go          public projects' own tests, with and without cordon
#   make bench ONLY=launch          one module of scripts/bench/topics

.PHONY: test test-programs e2e-programs test-sanitize test-threads test-vm test-real stress bench format
.PHONY: lint lint-format lint-tidy lint-shell lint-python lint-layers lint-compiler lint-musl

PYTHON ?= /usr/bin/python3
GUESTS ?= 6.1 6.12 bare systemd
JOBS ?= $(shell nproc)

include tests/fuzz/fuzz.mk

UNIT_SOURCES := $(wildcard tests/unit/*_test.c)
UNIT_SUPPORT := $(filter-out $(UNIT_SOURCES),$(wildcard tests/unit/*.c))
UNIT_SUPPORT_OBJECTS := $(UNIT_SUPPORT:%.c=$(BUILD)/%.o)
UNIT_PROGRAMS := $(UNIT_SOURCES:%.c=$(BUILD)/%)
E2E_PROGRAMS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/e2e/*.c))
ALL_TESTS := $(UNIT_PROGRAMS) $(FUZZ_REPLAY) $(wildcard tests/e2e/*.bats)
CHOSEN_TESTS := $(filter $(foreach name,$(ONLY),%/$(name).bats %/$(name)_test),$(ALL_TESTS))
TESTS := $(if $(ONLY),$(CHOSEN_TESTS),$(ALL_TESTS))

$(UNIT_PROGRAMS): %: %.o $(UNIT_SUPPORT_OBJECTS) $(BUILD)/libcordon.a
	$(CC) $(ALL_CFLAGS) $(ALL_LDFLAGS) -o $@ $^ $(LIBS) -lresolv -lcmocka

-include $(wildcard $(BUILD)/tests/unit/*.d)

# These run inside the sandbox, where a sanitizer's own system calls would blur what they report.
$(E2E_PROGRAMS): $(BUILD)/%: %.c
	@mkdir -p $(@D)
	$(CC) $(filter-out -fsanitize%,$(ALL_CFLAGS) $(ALL_LDFLAGS)) -o $@ $<

e2e-programs: $(E2E_PROGRAMS)
test-programs: $(BUILD)/cordon $(UNIT_PROGRAMS) $(FUZZ_REPLAY) $(E2E_PROGRAMS)

test: $(BUILD)/cordon $(E2E_PROGRAMS) $(TESTS)
	@PASS='$(PASS)' FILTER='$(FILTER)' tests/run $(BUILD) $(TESTS)

test-sanitize:
	$(MAKE) SANITIZE=1 test

# The monitor's only threads look up names.
test-threads:
	$(MAKE) SANITIZE=thread test ONLY='$(or $(ONLY),network network-relay)'

test-vm:
	@status=0; for guest in $(GUESTS); do \
		PASS='$(PASS)' FILTER='$(FILTER)' tests/vm/run $$guest $(ONLY) || status=1; \
	done; exit $$status

test-real: $(BUILD)/cordon
	@PASS='$(PASS)' $(PYTHON) -B tests/real/compare.py $(BUILD) $(ONLY)

stress:
	@FULL_SIZE=1 SEED=$(or $(SEED),$$$$) BATS_TEST_TIMEOUT=3600 \
		$(MAKE) --no-print-directory test ONLY='$(or $(ONLY),faults races stress commit-model backends-agree container sessions combinations)'

bench: $(BUILD)/cordon
	@PYTHONPATH=scripts $(PYTHON) -B -m bench $(BUILD)/cordon $(ONLY)

project_files = $(shell find $(filter-out build,$(wildcard * .ci)) -type f $(1) | sort)
LINT_C = $(call project_files,-name '*.[ch]')
LINT_SHELL = $(sort $(call project_files,-regex '.*\.\(sh\|bash\|bats\)') \
	$(shell grep -lE '^#!.*\b(ba)?sh$$' $(call project_files,-perm -u+x ! -name '*.*')))
LINT_PYTHON = $(filter-out tests/%,$(call project_files,-name '*.py')) scripts/check-layers

lint: lint-format lint-shell lint-python lint-layers lint-compiler lint-musl lint-tidy

lint-format:
	@clang-format --dry-run --Werror $(LINT_C)

lint-layers: $(BUILD)/cordon
	@$(PYTHON) scripts/check-layers $(BUILD)

lint-shell:
	@shellcheck --external-sources $(LINT_SHELL)

lint-python:
	@mypy --strict --cache-dir=$(BUILD)/mypy $(LINT_PYTHON)

lint-compiler:
	@$(MAKE) --silent -j$(JOBS) WERROR=1 BUILD=$(BUILD)/werror test-programs

lint-musl:
	@scripts/check-musl -j$(JOBS) >/dev/null

# Building first provides the generated headers. The analyser's own budget would take minutes more.
lint-tidy: $(BUILD)/cordon
	@printf '%s\n' $(filter %.c,$(LINT_C)) | xargs -P $(JOBS) -I {} \
		clang-tidy --quiet {} -- $(ALL_CFLAGS) -w -fno-caret-diagnostics \
		-Xclang -analyzer-config -Xclang max-nodes=20000

format:
	clang-format -i $(LINT_C)
