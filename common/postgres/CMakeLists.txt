flagfall_library(postgres ff_base pq)
