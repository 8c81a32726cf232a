flagfall_library(demo ff_routing ff_rpc ff_stack ff_trips)
flagfall_subcommand(demo ff_demo)
