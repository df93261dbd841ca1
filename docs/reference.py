"""Print the API reference, docs/api.md, from the docstrings."""

import inspect
from typing import Any

import array_select as sel
import array_select.xarray


def entry(name: str, thing: Any) -> str:
    signature = inspect.signature(thing)
    bare = [p.replace(annotation=p.empty) for p in signature.parameters.values()]
    return (
        f"## {name}\n\n```text\n{name}{inspect.Signature(bare)}\n\n{inspect.getdoc(thing)}\n```\n"
    )


def main() -> None:
    print("# API reference\n\nGenerated from the docstrings by `make docs`. The examples assume")
    print("`import array_select as sel` and `import numpy as np`; `dpt` is `dpctl.tensor`,")
    print("or from dpctl 0.22 on `dpnp.tensor`.\n")
    for name in sorted(set(sel.__all__) - {"lowlevel"}, key=lambda name: (name[0].isupper(), name)):
        print(entry(name, getattr(sel, name)))
    accessor = array_select.xarray.OrderAccessor
    print(f"# array_select.xarray\n\n{inspect.getdoc(accessor)}\n")
    for name, method in inspect.getmembers(accessor(None), inspect.ismethod):
        if not name.startswith("_"):
            print(entry(f"order.{name}", method))
    print(f"# array_select.lowlevel\n\n{inspect.getdoc(sel.lowlevel)}")
    for name in sel.lowlevel.__all__:
        print("\n" + entry(f"lowlevel.{name}", getattr(sel.lowlevel, name)), end="")


if __name__ == "__main__":
    main()
