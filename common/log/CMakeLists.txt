flagfall_library(log ff_base jansson)
