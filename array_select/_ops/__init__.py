"""A module for each operation. _engine/operation.py says what each must offer."""
