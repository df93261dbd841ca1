"""The build backend: scikit-build-core's, with ``-C cmake.define.NAME=VALUE`` in the environment.

requirements.py needs the settings, and scikit-build-core shows it none of those options.
"""

import os
from collections.abc import Callable
from typing import Any

from scikit_build_core import build

SETTINGS = ("ARRAY_SELECT_BACKENDS", "ARRAY_SELECT_DPCTL")


def _exporting(hook: Callable[..., Any], position: int) -> Callable[..., Any]:
    """`position` is that of `config_settings` among the hook's arguments."""

    def exporting(*args: Any, **kwargs: Any) -> Any:
        options = args[position] if len(args) > position else kwargs.get("config_settings")
        for option, value in (options or {}).items():
            name = option.removeprefix("skbuild.").removeprefix("cmake.define.")
            if name in SETTINGS:
                os.environ[name] = value
        return hook(*args, **kwargs)

    return exporting


get_requires_for_build_editable = _exporting(build.get_requires_for_build_editable, 0)
get_requires_for_build_sdist = _exporting(build.get_requires_for_build_sdist, 0)
get_requires_for_build_wheel = _exporting(build.get_requires_for_build_wheel, 0)
prepare_metadata_for_build_editable = _exporting(build.prepare_metadata_for_build_editable, 1)
prepare_metadata_for_build_wheel = _exporting(build.prepare_metadata_for_build_wheel, 1)
build_editable = _exporting(build.build_editable, 1)
build_sdist = _exporting(build.build_sdist, 1)
build_wheel = _exporting(build.build_wheel, 1)
