"""What is wrong with a stack and its machine: for `flagfall doctor`, the console and alerts."""
