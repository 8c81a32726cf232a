flagfall_library(kafka ff_config ff_health rdkafka crypto)
