flagfall_library(dispatch ff_config ff_domain ff_routing)
