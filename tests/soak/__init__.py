"""The soak: a stack under steady coming and going, whose services must not grow. `make soak` runs it."""
