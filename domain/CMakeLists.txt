flagfall_library(domain ff_base)
