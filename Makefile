# Everything is installed under DEPS and built under BUILD. docs/code/contributing.md explains the targets.
DEPS ?= $(CURDIR)/.deps
BUILD ?= build
SHARED ?= ../shared
SANITIZE ?=
FUZZ ?=
MARKS ?= not long
JOBS ?= $(shell nproc)

TOOLS := $(DEPS)/main/bin
LINTERS := $(DEPS)/lint/bin
installed = $(foreach part,$(1),$(DEPS)/$(part)/.installed)
sources = $(wildcard $(shell git ls-files --cached --others --exclude-standard $(1)))

override SHARED := $(abspath $(SHARED))
export SHARED
export FLAGFALL_BUILD := $(abspath $(BUILD))

.PHONY: build programs unit-programs prepare demo examples test test-unit test-integration test-analytics test-long test-sanitized
.PHONY: test-threads chaos soak fuzz bench lint lint-quick tidy format clean

build: programs $(call installed,maps osrm kafka rclone supervisor)

# After the console, which runs ninja too: two must not work in one folder at once.
programs: $(BUILD)/build.ninja | console
	@$(TOOLS)/ninja -C $(BUILD) -j $(JOBS)

demo: build
	$(BUILD)/bin/flagfall demo

examples: build $(call installed,examples)

test: test-unit test-integration $(if $(SANITIZE),,test-analytics)

unit-programs: programs
	@$(TOOLS)/ninja -C $(BUILD) -j $(JOBS) tests

test-unit: build unit-programs
	$(TOOLS)/ctest --test-dir $(BUILD) --parallel $(JOBS) --output-on-failure --no-tests=error

ANALYTICS_TESTS := tests/integration/test_analytics.py
KAFKA_CLASSES := $(DEPS)/kafka/.archived
test-integration: examples $(call installed,seaweedfs webhooks) $(KAFKA_CLASSES)
	$(TOOLS)/python -m pytest --numprocesses 5 --no-loadscope-reorder \
	    --ignore $(ANALYTICS_TESTS) -m "$(MARKS)" $(PYTEST_FLAGS)

# A stack leaves an archive of Kafka's classes when it stops. Without it, each of the tests' first stacks would make its own.
$(KAFKA_CLASSES): | build
	@stack=$$(mktemp -d) && trap 'rm -rf "$$stack"' EXIT && \
	    $(BUILD)/bin/flagfall up --dir "$$stack" --router none >/dev/null && $(BUILD)/bin/flagfall down --dir "$$stack"
	@touch $@

# By themselves, because Spark takes every core.
test-analytics: build $(call installed,spark connectors)
	$(TOOLS)/python -m pytest $(ANALYTICS_TESTS) -m "$(MARKS)" $(PYTEST_FLAGS)

test-long:
	$(MAKE) test-integration test-analytics MARKS=long

test-sanitized:
	$(MAKE) test BUILD=$(BUILD)/sanitized SANITIZE=address,undefined

test-threads:
	$(MAKE) build BUILD=$(BUILD)/threads SANITIZE=thread
	$(TOOLS)/ctest --test-dir $(BUILD)/threads --tests-regex planted_race --output-on-failure --no-tests=error
	$(MAKE) test-integration BUILD=$(BUILD)/threads SANITIZE=thread MARKS=

TEST_PATH := tests:tests/integration:deploy/local

# Patroni and etcd are only for FAILOVER=1, which has the soak's load at a gentle rate. Two seeds have every fault.
SOAK = @PYTHONPATH=$(TEST_PATH) $(TOOLS)/python -m soak $(if $(FAILOVER),--failover)
SEEDS ?= $(if $(FAILOVER),2,1)
chaos: build $(if $(FAILOVER),$(call installed,failover))
ifdef FAILOVER
	$(SOAK) --parts $(SEEDS) --rate 24 $(CHAOS_FLAGS)
else
	@PYTHONPATH=$(TEST_PATH) $(TOOLS)/python -m chaos --seeds $(SEEDS) $(CHAOS_FLAGS)
endif

STATE ?= $(BUILD)/soak
RIDES ?= 1000000
MINUTES ?= 120
soak: build $(if $(FAILOVER),$(call installed,failover))
	$(SOAK) --state $(STATE) --rides $(RIDES) --minutes $(MINUTES) $(SOAK_FLAGS)

# What a target has learnt stays in the build's corpus/, and an input that breaks it goes beside the target.
FUZZERS := $(patsubst tests/fuzz/fuzz_%.c,%,$(wildcard tests/fuzz/fuzz_*.c))
FUZZ_BUILD := $(BUILD)/fuzz
FUZZ_SECONDS ?= 30
fuzz: $(call installed,fuzz)
	$(if $(filter-out $(FUZZERS),$(NAME)),$(error make fuzz needs NAME to be among: $(FUZZERS)))
	@$(MAKE) --silent $(FUZZ_BUILD)/build.ninja BUILD=$(FUZZ_BUILD) SANITIZE=address,undefined FUZZ=ON
	@$(TOOLS)/ninja -C $(FUZZ_BUILD) -j $(JOBS) $(addprefix fuzz_,$(or $(NAME),$(FUZZERS)))
	@cd $(FUZZ_BUILD)/tests/fuzz && for name in $(or $(NAME),$(FUZZERS)); do \
	    echo "Fuzzing $$name for $(FUZZ_SECONDS) s" && mkdir -p corpus/$$name && \
	    ./fuzz_$$name -max_total_time=$(FUZZ_SECONDS) -timeout=30 -verbosity=0 -print_final_stats=1 \
	        -artifact_prefix=$$PWD/$$name- $(FUZZ_FLAGS) corpus/$$name seeds/$$name || exit; \
	done

# Only the solver's benchmark needs SciPy, which has a Python of its own.
BENCHMARKS := $(basename $(notdir $(wildcard tests/bench/*.py)))
BENCH_PYTHON := $(if $(filter assignment,$(NAME)),bench,main)
bench: build $(call installed,$(BENCH_PYTHON) $(filter peer,$(NAME)))
	$(if $(filter $(NAME),$(BENCHMARKS)),,$(error make bench needs NAME to be one of: $(BENCHMARKS)))
	@$(TOOLS)/ninja -C $(BUILD) -j $(JOBS) bench_$(NAME)
	@PYTHONPATH=$(TEST_PATH) $(DEPS)/$(BENCH_PYTHON)/bin/python tests/bench/$(NAME).py $(BENCH_FLAGS)

lint: lint-quick tidy

lint-quick: $(BUILD)/build.ninja $(call installed,lint)
	$(LINTERS)/clang-format --dry-run --Werror $(call sources,'*.c' '*.cc' '*.h')
	$(LINTERS)/buf lint
	$(LINTERS)/buf format --diff --exit-code proto
	$(LINTERS)/ruff check
	$(LINTERS)/ruff format --check
	$(LINTERS)/mypy
	$(LINTERS)/shellcheck .ci/run analytics/run $(call sources,'*.sh')

# TIDY narrows it to some folders or files: make tidy TIDY=services/ride
# Without DEEP=1 the analyser follows fewer paths in C, and none in C++, where it spends its time in libraries.
FEWER_PATHS := $(addprefix --extra-arg=,-Xclang -analyzer-config -Xclang max-nodes=40000)
tidy_each = printf '%s\n' $(filter $(1),$(call sources,$(TIDY))) | xargs -r -P $(JOBS) -n 1 $(LINTERS)/clang-tidy --quiet \
    -p $(BUILD) --extra-arg=--gcc-toolchain=$(DEPS)/main --extra-arg=-fno-caret-diagnostics \
    --extra-arg=-Wno-unknown-warning-option --extra-arg=--sysroot=$(DEPS)/main/x86_64-conda-linux-gnu/sysroot
tidy: $(BUILD)/build.ninja $(call installed,lint)
	@$(TOOLS)/ninja -C $(BUILD) generated
	@$(call tidy_each,%.c) $(if $(DEEP),,$(FEWER_PATHS))
	@$(call tidy_each,%.cc) $(if $(DEEP),,--checks='-clang-analyzer-*')

format: $(call installed,lint)
	@$(LINTERS)/clang-format -i $(call sources,'*.c' '*.cc' '*.h')
	@$(LINTERS)/ruff format --quiet
	@$(LINTERS)/buf format --write proto

include $(wildcard make/*.mk)

# All that the checks build or install. With --jobs, the downloads overlap the compilers.
prepare: unit-programs $(HTTP) build $(KAFKA_CLASSES) $(PEBBLE) $(PGBOUNCER) $(PROMTOOL) \
    $(call installed,lint browser webhooks connectors examples seaweedfs openapi package deploy spark)

clean:
	rm -rf $(BUILD)

$(BUILD)/build.ninja: $(call installed,main s2 protobuf-c)
	$(TOOLS)/cmake -S . -B $(BUILD) -G Ninja --log-level=WARNING -DDEPS=$(DEPS) -DSANITIZE=$(SANITIZE) -DFUZZ=$(FUZZ)
	@touch $@

$(call installed,osrm kafka rclone supervisor connectors webhooks browser peer failover): $(call installed,main)

$(call installed,main): toolchain/main.wheels
$(call installed,peer): toolchain/peer.sources
$(call installed,failover): toolchain/failover.sources

# Two Mavens must not fill their cache at once.
$(call installed,connectors): | $(call installed,kafka)

$(DEPS)/%/.installed: toolchain/%.lock
	@toolchain/install.sh $(DEPS) $*
