flagfall_subcommand(invite ff_stack)
