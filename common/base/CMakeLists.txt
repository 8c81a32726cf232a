flagfall_library(base glib-2.0 crypto pthread m)
