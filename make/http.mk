build: $(call installed,envoy)

test-integration: $(call installed,openapi)
