flagfall_library(redis ff_config ff_health ff_rpc hiredis ssl crypto)
