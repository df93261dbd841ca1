"""Turns an operation and its arrays into a Program, keeps it, and runs it.

operation.py   what an operation must offer
compiler.py    checks the arrays, and has the operation lower itself on a Builder
program.py     the result: named buffers and launches, without any address
executable.py  gives a Program memory, and submits it
calls.py       the cache of these, and the way in
"""
