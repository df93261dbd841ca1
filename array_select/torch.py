"""Importing this registers the operators under `torch.ops.array_select`.

Any call that needs them does so too. Import it before loading a program that torch.export saved.
"""

from ._integrations.torch import calls as _calls  # noqa: F401
