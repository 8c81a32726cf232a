flagfall_library(commands ff_stack)
flagfall_program(flagfall ff_commands)
