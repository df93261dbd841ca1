"""Runs code once on stand-ins for some numbers, and gives a function that repeats it for others.

A `Traced` number behaves as its value does, and writes down what is done with it. Arithmetic
becomes a line of the function. Anything that could steer the code, such as a comparison, becomes a
line that gives up if it would come out differently. So `(n + 1) * 4 if n > 0 else 0` at 7 gives:

    def repeat(v0):
        if not (v0 > 0): return None
        v1 = v0 + 1
        v2 = v1 * 4
        return v2

The source holds only such names, operators and integers. Any other value is passed in by name.
"""

import dataclasses
from collections.abc import Callable, Sequence
from types import SimpleNamespace
from typing import Any


class Trace:
    def __init__(self, numbers: Sequence[float], varying: Sequence[bool]) -> None:
        """The function will take such `numbers`, of which only the `varying` ones may differ."""
        self._parameters = [f"v{i}" for i in range(len(numbers))]
        self._values: dict[str, Any] = dict(zip(self._parameters, numbers, strict=True))
        self._values["new"] = tuple.__new__
        self._lines: list[str] = []
        self._is_finished = False
        self.inputs: list[Any] = [
            Traced(self, name) if varies else self.fix(name)
            for name, varies in zip(self._parameters, varying, strict=True)
        ]

    def evaluate(self, expression: str) -> Any:
        if self._is_finished:
            raise RuntimeError("a traced number has outlived its trace")
        return eval(expression, self._values)

    def compute(self, expression: str) -> "Traced":
        name = f"v{len(self._values)}"
        self._values[name] = self.evaluate(expression)
        self._lines.append(f"{name} = {expression}")
        return Traced(self, name)

    def decide(self, condition: str) -> bool:
        holds = bool(self.evaluate(condition))
        line = f"if {'not ' if holds else ''}({condition}): return None"
        if line not in self._lines:
            self._lines.append(line)
        return holds

    def fix(self, expression: str) -> Any:
        """Its plain value, which the function then insists on."""
        value = self.evaluate(expression)
        self.decide(f"{expression} == {self.source(value)}")
        return value

    def call(self, function: Callable[..., Any], *arguments: Any) -> "Traced":
        """A pure function that is not traced, but called again each time."""
        return self.compute(f"{self.source(function)}({self._listed(arguments)})")

    def call_if_needed(self, function: Callable[[Any], Any], argument: Any) -> Any:
        """The same, unless it looks at no traced number. Then its result is a constant."""
        lines = len(self._lines)
        result = function(argument)
        if len(self._lines) == lines:
            return result
        del self._lines[lines:]
        return self.call(function, argument)

    def call_on_record(self, function: Callable[[Any], Any], record: Any) -> Any:
        """The same, unless the record holds no traced number."""
        return self.call(function, record) if _holds_traced(record) else function(record)

    def source(self, value: Any) -> str:
        """An expression for a value, in which tuples and records may hold traced numbers."""
        if isinstance(value, Traced):
            return value.name
        if type(value) is int:
            return f"({value})"
        if not _holds_traced(value):
            name = f"c{len(self._values)}"
            self._values[name] = value
            return name
        if isinstance(value, SimpleNamespace):
            fields = ", ".join(f"{name}={self.source(part)}" for name, part in vars(value).items())
            return f"{self.source(type(value))}({fields})"
        kind, parts = type(value), self._listed(_parts(value))
        if kind is tuple:
            return f"({parts})"
        if isinstance(value, tuple):  # a named one, whose own constructor is slower
            return f"new({self.source(kind)}, ({parts}))"
        return f"{self.source(kind)}({parts})"

    def _listed(self, values: Sequence[Any]) -> str:
        return "".join(f"{self.source(value)}, " for value in values)

    def finish(self, result: Any) -> Callable[..., Any]:
        """A function of the numbers that returns `result` for them, or None if it cannot tell."""
        lines = [*self._lines, f"return {self.source(result)}"]
        self._is_finished = True
        constants = {name: value for name, value in self._values.items() if name[0] != "v"}
        exec("\n    ".join([f"def repeat({', '.join(self._parameters)}):", *lines]), constants)
        repeat: Callable[..., Any] = constants.pop("repeat")
        return repeat


def _parts(value: Any) -> Sequence[Any]:
    if dataclasses.is_dataclass(type(value)):
        return [getattr(value, field.name) for field in dataclasses.fields(value)]
    if isinstance(value, SimpleNamespace):
        return list(vars(value).values())
    return value if isinstance(value, tuple) else ()


def _holds_traced(value: Any) -> bool:
    return isinstance(value, Traced) or any(map(_holds_traced, _parts(value)))


def _operator(symbol: str, reflected: bool = False) -> Callable[["Traced", Any], Any]:
    def method(self: "Traced", other: Any) -> Any:
        if not isinstance(other, int | float | Traced):
            return NotImplemented
        trace, operands = self.trace, [self.name, self.trace.source(other)]
        expression = f" {symbol} ".join(reversed(operands) if reflected else operands)
        if symbol in ("==", "!=", "<", "<=", ">", ">="):
            return trace.decide(expression)
        if symbol == "*" and type(other) is int and other == 0:  # as in the offset of a first slice
            return trace.evaluate(expression)
        return trace.compute(expression)

    return method


class Traced:
    """A stand-in. It is no int, so nothing can get at its value without the trace knowing.

    It has no hash, so that no cache can keep it.
    """

    def __init__(self, trace: Trace, name: str) -> None:
        self.trace, self.name = trace, name

    __add__, __radd__ = _operator("+"), _operator("+", reflected=True)
    __sub__, __rsub__ = _operator("-"), _operator("-", reflected=True)
    __mul__, __rmul__ = _operator("*"), _operator("*", reflected=True)
    __floordiv__, __rfloordiv__ = _operator("//"), _operator("//", reflected=True)
    __mod__, __rmod__ = _operator("%"), _operator("%", reflected=True)
    __eq__, __ne__ = _operator("=="), _operator("!=")
    __lt__, __le__ = _operator("<"), _operator("<=")
    __gt__, __ge__ = _operator(">"), _operator(">=")

    def __neg__(self) -> "Traced":
        return self.trace.compute(f"-{self.name}")

    def __bool__(self) -> bool:
        return self.trace.decide(self.name)

    def __index__(self) -> Any:
        return self.trace.fix(self.name)

    def __float__(self) -> float:
        return float(self.trace.fix(self.name))

    def __getattr__(self, attribute: str) -> Any:
        return self.trace.fix(f"{self.name}.{attribute}")
