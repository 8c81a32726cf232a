# docs/fleet/getting-started.md explains the archive, and docs/fleet/deploying.md the images.
.PHONY: package image-files test-tools

PACKAGER := $(TOOLS)/python -B deploy/package/package.py

package: build $(call installed,package)
	@$(PACKAGER) archive $(BUILD)

# What the Dockerfile copies into its images.
image-files: build $(call installed,package)
	@$(PACKAGER) services $(BUILD)
	@$(PACKAGER) http $(BUILD)
	@$(PACKAGER) importer $(BUILD)
	@PYTHONPATH=deploy/local $(TOOLS)/python -B -c 'from launcher import city; print(city.osm_xml())' \
	    >$(BUILD)/package/city.osm

# What the tests of a deployed stack run or import.
test-tools: examples $(call installed,webhooks browser openapi)
