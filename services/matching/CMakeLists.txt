flagfall_library(matching ff_dispatch ff_explain ff_geoindex ff_kafka ff_live ff_service)
flagfall_program(flagfall-matching ff_matching)
