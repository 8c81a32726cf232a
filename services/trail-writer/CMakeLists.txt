flagfall_library(trail_writer ff_kafka ff_service parquet arrow)
flagfall_program(flagfall-trail-writer ff_trail_writer)
