flagfall_library(explain ff_redis ff_wire)
