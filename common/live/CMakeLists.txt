flagfall_library(live ff_redis)
