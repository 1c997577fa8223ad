# Fuzzing. Included by tests/tests.mk.
#
#   make fuzz [ONLY="dns globs"] [SECONDS=600]   needs clang and libFuzzer; -j runs several at once
#   make test ONLY=fuzz                          replays tests/fuzz/corpus, with any compiler

SECONDS ?= 600
FUZZ_CC ?= clang
FUZZ_BUILD := build/fuzz
FUZZ_RUNS := $(addprefix fuzz-,$(or $(ONLY),$(notdir $(wildcard tests/fuzz/corpus/*))))
FUZZ_SOURCES := $(filter-out %/libfuzzer.c %/replay.c,$(wildcard tests/fuzz/*.c))
FUZZ_OBJECTS := $(FUZZ_SOURCES:%.c=$(BUILD)/%.o) $(BUILD)/libcordon.a
FUZZ_REPLAY := $(BUILD)/tests/fuzz/fuzz_test

$(FUZZ_REPLAY): $(BUILD)/tests/fuzz/replay.o $(FUZZ_OBJECTS)
	$(CC) $(ALL_CFLAGS) $(ALL_LDFLAGS) -o $@ $^ $(LIBS) -lresolv

$(BUILD)/fuzzer: $(BUILD)/tests/fuzz/libfuzzer.o $(FUZZ_OBJECTS)
	$(CC) $(ALL_CFLAGS) -fsanitize=fuzzer $(ALL_LDFLAGS) -o $@ $^ $(LIBS) -lresolv

-include $(wildcard $(BUILD)/tests/fuzz/*.d)

.PHONY: fuzz fuzzer $(FUZZ_RUNS)
fuzz: $(FUZZ_RUNS)

fuzzer:
	@$(MAKE) --silent CC=$(FUZZ_CC) SANITIZE=1 BUILD=$(FUZZ_BUILD) \
		CFLAGS='-O1 -g -fsanitize=fuzzer-no-link' $(FUZZ_BUILD)/fuzzer

# New inputs gather in the first folder, from one run to the next.
$(FUZZ_RUNS): fuzz-%: fuzzer
	@mkdir -p $(FUZZ_BUILD)/corpus/$* $(FUZZ_BUILD)/faults
	ASAN_OPTIONS=quarantine_size_mb=16:malloc_context_size=8 FUZZ_TARGET=$* \
		$(FUZZ_BUILD)/fuzzer -max_total_time=$(SECONDS) -max_len=1024 -timeout=10 \
		-verbosity=0 -print_final_stats=1 -dict=tests/fuzz/words.dict \
		-artifact_prefix=$(FUZZ_BUILD)/faults/$*- $(FUZZ_BUILD)/corpus/$* tests/fuzz/corpus/$*
