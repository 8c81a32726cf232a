flagfall_library(stack ff_auth jansson)
