flagfall_library(metrics ff_base)
