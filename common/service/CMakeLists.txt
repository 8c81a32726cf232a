flagfall_library(service ff_rpc event)
