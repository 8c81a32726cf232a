build: $(call installed,envoy)
