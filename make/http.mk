# flagfall-http, the stack's HTTP address. docs/apps/rest.md explains it.
HTTP := $(BUILD)/bin/flagfall-http
GO_TOOLS := $(abspath $(DEPS))/go/bin
# Its modules and what they compile to are kept beside the toolchain, so every build shares them.
in_http = cd deploy/http && export CGO_ENABLED=0 GOTOOLCHAIN=local \
    GOFLAGS='-trimpath -buildvcs=false -modcacherw -gcflags=all=-dwarf=false' \
    GOMODCACHE="$(abspath $(DEPS))/go-modules" GOCACHE="$(abspath $(DEPS))/go-cache" && unset GOROOT &&

.PHONY: lint-http format-http

build: $(HTTP)
lint-quick: lint-http
format: format-http

# A real ACME authority, for tests/integration/test_server.py. go.mod has its version.
PEBBLE := $(DEPS)/pebble/pebble
test-integration: $(call installed,openapi) $(PEBBLE)

$(PEBBLE): $(call installed,go)
	@$(in_http) $(GO_TOOLS)/go build -ldflags=-s -o "$(abspath $@)" github.com/letsencrypt/pebble/v2/cmd/pebble

$(HTTP): deploy/http $(wildcard deploy/http/*) $(call installed,go)
	@$(in_http) $(GO_TOOLS)/go build -ldflags=-s -o "$(abspath $@)" && touch "$(abspath $@)"

# go vet reuses what the build has compiled, since it has the same flags.
lint-http: $(HTTP)
	@$(in_http) $(GO_TOOLS)/gofmt -d . && $(GO_TOOLS)/go vet

format-http: $(call installed,go)
	@$(GO_TOOLS)/gofmt -w deploy/http
