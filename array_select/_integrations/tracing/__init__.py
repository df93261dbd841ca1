"""What the libraries that trace and differentiate a call have in common: torch and JAX.

    canonical.py   a call in the form in which a batch is one more dimension
    gradients.py   which elements a result comes from, and with what weights

The code here uses only those functions that `torch` and `jax.numpy` spell alike, through `xp`.
"""
