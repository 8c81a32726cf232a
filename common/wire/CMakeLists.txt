flagfall_library(wire ff_base ff_domain ff_proto)
