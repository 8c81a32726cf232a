"""The local stack. docs/local-stack.md says what it promises."""
