"""Write the stub of a public module, which tells type checkers what each function gives back.

In the source, a function takes and returns `Array`, which is `Any`. The stub has an overload of
that signature for each kind of input, so that a tensor gives a tensor and a list a NumPy array.
CMakeLists.txt runs this.
"""

import argparse
import ast
import copy
from collections.abc import Iterator
from pathlib import Path

HEADER = """\
from collections.abc import Sequence
from typing import Any, Literal, overload

import numpy as np
from numpy.typing import NDArray

from ._api.annotations import *
from ._results import Array, ValuesIndices
"""
DECORATORS = ("public", "traceable")  # of _api/public.py
# The arrays whose library decides that of the results, each with its type if that is not NumPy.
OPERANDS = {
    "x": "OwnArray",
    "x1": "OwnArray",
    "x2": "OwnArray",
    "keys": "OwnArray | Sequence[OwnArray]",
}

Changes = dict[str, str]  # new types for some parameters


def parameters(function: ast.FunctionDef) -> dict[str, ast.arg]:
    found = function.args
    return {p.arg: p for p in (*found.posonlyargs, *found.args, *found.kwonlyargs)}


def results(function: ast.FunctionDef, array: str) -> Iterator[tuple[Changes, str]]:
    """The types of the result if its arrays are `array`, with the flags that choose each."""
    assert isinstance(function.returns, ast.Subscript), "a public function returns Call[...]"
    declared = ast.unparse(function.returns.slice)
    flags = {name: "Literal[False]" for name in parameters(function) if name.startswith("return_")}
    yield flags, array if declared in ("Array", "Any") else f"{declared}[{array}]"
    if "return_indices" in flags:
        yield {"return_indices": "Literal[True]"}, f"ValuesIndices[{array}]"


def scalar_case(function: ast.FunctionDef) -> Changes:
    """The arguments with which NumPy's arrays give a scalar, if there are any."""
    names = parameters(function)
    if "x2" in names:
        return {"x2" if function.name == "searchsorted" else "x1": "complex | np.generic"}
    return {"axis": "None"} if "keepdims" in names else {}


def overloads(function: ast.FunctionDef) -> Iterator[tuple[Changes, str]]:
    """A type checker takes the first that fits."""
    operands = [name for name in parameters(function) if name in OPERANDS]
    anything = dict.fromkeys(operands, "object")
    cases = [(anything | {name: "Wrapper"}, "Any") for name in operands]
    cases += [(anything | {name: OPERANDS[name]}, "OwnArray") for name in operands]
    if scalar := scalar_case(function):
        cases.append((anything | scalar, "Any"))
    cases.append((anything, "NDArray[Any]"))
    for changes, array in cases:
        for flags, result in results(function, array):
            yield changes | flags, result
    if flags:  # for those that are not known until the call
        yield anything, "Any"


def signature(function: ast.FunctionDef, changes: Changes, result: str) -> str:
    changed = copy.deepcopy(function)
    found = changed.args
    positional = [*found.posonlyargs, *found.args]
    required = len(positional) - len(found.defaults)
    for place, parameter in enumerate([*positional, *found.kwonlyargs]):
        if parameter.arg not in changes:
            continue
        wanted = changes[parameter.arg]
        parameter.annotation = ast.Name(wanted)
        # Where the default does not have the new type, the caller has to pass the argument.
        if wanted == "Literal[True]":
            found.kw_defaults[place - len(positional)] = None
        elif wanted == "None" and ast.unparse(found.defaults[place - required]) != "None":
            del found.defaults[place - required]
    for defaults in (found.defaults, found.kw_defaults):
        for place, default in enumerate(defaults):
            if isinstance(default, ast.Name | ast.UnaryOp):  # it may name what the stub lacks
                defaults[place] = ast.Constant(...)
    return f"@overload\ndef {function.name}({ast.unparse(found)}) -> {result}: ..."


def array_functions(module: Path) -> dict[str, ast.FunctionDef]:
    return {
        node.name: node
        for node in ast.parse(module.read_text()).body
        if isinstance(node, ast.FunctionDef)
        and any(ast.unparse(decorator).startswith(DECORATORS) for decorator in node.decorator_list)
    }


def stub(source: Path) -> Iterator[str]:
    yield HEADER
    package = source.parent
    for node in ast.parse(source.read_text()).body:
        if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == "__version__":
            yield "__version__: str"
        if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == "__all__":
            yield ast.unparse(node)
        if not isinstance(node, ast.ImportFrom):
            continue
        module = node.module or ""
        is_api = module.startswith("_api.")
        functions = array_functions(package / f"{module.replace('.', '/')}.py") if is_api else {}
        for name in (alias.name for alias in node.names if not alias.asname):
            if name in functions:
                yield from (
                    signature(functions[name], *case) for case in overloads(functions[name])
                )
            else:
                yield f"from .{module} import {name} as {name}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path)
    parser.add_argument("output", type=Path)
    arguments = parser.parse_args()
    arguments.output.write_text("\n".join(stub(arguments.source)) + "\n")


if __name__ == "__main__":
    main()
