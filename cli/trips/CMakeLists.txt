flagfall_library(trips ff_config ff_domain jansson parquet arrow)
