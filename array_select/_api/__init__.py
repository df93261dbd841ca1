"""The public functions: their signatures and docstrings. Each only says what it was asked."""
