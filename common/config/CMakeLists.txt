flagfall_library(config ff_base)
