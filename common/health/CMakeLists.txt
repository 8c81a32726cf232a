flagfall_library(health ff_log ff_metrics)
