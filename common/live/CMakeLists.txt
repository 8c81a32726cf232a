flagfall_library(live ff_domain ff_redis)
