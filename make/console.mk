# The console, the driver's page and the rider's. docs/fleet/console.md explains it.
CONSOLE := $(BUILD)/share/console
CONSOLE_PACKAGES := console/node_modules/.installed
CONSOLE_TYPES := console/src/api/types.ts
# The folders are listed too, so that removing a file makes a new bundle.
CONSOLE_SOURCES := console/build.js console/tsconfig.json $(shell find console/src console/static)
in_console = cd console && export PATH="$(abspath $(DEPS))/node/bin:$$PWD/node_modules/.bin:$$PATH" &&

.PHONY: console lint-console format-console

build: console
lint-quick: lint-console
format: format-console
test-integration: $(call installed,browser)
bench: $(if $(filter console,$(NAME)),$(call installed,browser))

console: $(CONSOLE)/index.html

$(CONSOLE)/index.html: $(CONSOLE_SOURCES) $(CONSOLE_TYPES)
	@$(in_console) node build.js "$(abspath $(BUILD))/share"

$(CONSOLE_TYPES): console/generate-types.js $(wildcard proto/flagfall/v1/*.proto deploy/openapi/*.py) \
                  $(CONSOLE_PACKAGES) | $(BUILD)/build.ninja
	@$(TOOLS)/ninja -C $(BUILD) --quiet share/openapi.json
	@$(in_console) node generate-types.js "$(abspath $(BUILD))/share/openapi.json"

lint-console: $(CONSOLE_TYPES)
	@$(in_console) tsc && eslint && node check-words.js && prettier --log-level warn --check .

format-console: $(CONSOLE_PACKAGES)
	@$(in_console) prettier --log-level warn --write .

# A checkout can touch the lock without changing it.
$(CONSOLE_PACKAGES): console/package-lock.json | $(call installed,node)
	@cmp -s $< $@ || (echo "Installing the console's packages into console/node_modules" && \
	    $(in_console) npm ci --prefer-offline --loglevel error --no-audit --no-fund) >&2
	@cp $< $@
