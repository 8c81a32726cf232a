flagfall_library(geoindex ff_domain ff_geo ff_redis)
