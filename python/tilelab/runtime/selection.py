"""What the brackets of `kernel[...]` say: a block count, a tiling key and dtypes."""

from __future__ import annotations

import inspect
import keyword
import numbers
import operator
from collections.abc import Mapping
from typing import Any

from tilelab import _engine
from tilelab.errors import InvalidArgument, InvalidType, InvalidVal, NotSupported, OutOfRange
from tilelab.frontend import Definition
from tilelab.language import DataType
from tilelab.runtime.tiling_key import TilingKeySchema, require_names


def _dtype_variables(declared: object) -> dict[str, str]:
    """`pl.jit(datatype=...)`: by parameter, the variable that holds its dtype."""
    if not isinstance(declared, Mapping):
        raise InvalidType(
            f"pl.jit(datatype=...) must be a dict, not {declared!r}",
            hint='map parameters to variables, as in datatype={"x": "io_dtype"}',
        )
    for parameter, variable in declared.items():
        if not isinstance(parameter, str) or not isinstance(variable, str):
            raise InvalidType(
                f"pl.jit(datatype=...) maps names to names, not {parameter!r} to {variable!r}"
            )
        if not variable.isidentifier() or keyword.iskeyword(variable):
            raise InvalidVal(f"in pl.jit(datatype=...), {variable!r} is no valid identifier")
    return dict(declared)


class BracketsMissing(InvalidArgument, NotSupported):
    """A specialised kernel was called without brackets. PyPTO's releases differ on the class."""


BracketsMissing.code = InvalidArgument.code


class Selector:
    """Reads one kernel's subscripts. Making it checks the form of the two declarations."""

    def __init__(self, definition: Definition, tiling_key: object, datatype: object) -> None:
        self._definition = definition
        self.schema = None if tiling_key is None else TilingKeySchema(tiling_key)
        self.variables = {} if datatype is None else _dtype_variables(datatype)
        self.dicts = ["tiling_key"] * bool(self.schema) + ["datatype"] * bool(self.variables)
        self._fields = tuple(self.schema.fields) if self.schema else ()
        # Checked now, because later host code in the module may rebind the same names.
        module = definition.function.__globals__
        self._hidden_globals = [
            name
            for name in self._fields
            if name in module and not (callable(module[name]) or inspect.ismodule(module[name]))
        ]

    def refusal(self, fault: str, kind: type[InvalidArgument] = InvalidArgument) -> InvalidArgument:
        """The error for a launch of the wrong form."""
        rest = "".join(f", {name}" for name in self.dicts)
        needs = " and ".join(f"a {name} dict" for name in self.dicts) or "no tiling key or datatype"
        return kind(
            f"{self._definition.name} takes {needs}, so it cannot be {fault}",
            hint=f"write kernel[stream, block_dim{rest}](...), where the stream may be None",
        )

    def read(self, subscript: object) -> tuple[object, int, dict[str, Any]]:
        """The stream, the block count, whose range the engine judges, and the constants chosen."""
        items = subscript if isinstance(subscript, tuple) else (subscript,)
        count = len(items) - len(self.dicts)
        if (
            count not in (1, 2)
            or isinstance(items[count - 1], Mapping)
            or not all(isinstance(item, Mapping) for item in items[count:])
        ):
            raise self.refusal(f"launched with {list(items)}")
        constants: dict[str, Any] = self.schema.constants(items[count]) if self.schema else {}
        if self.variables:
            constants |= self._dtypes(items[-1])
        return items[0] if count == 2 else None, self._block_dim(items[count - 1]), constants

    def traits(self, subscript: object) -> int:
        """What PyPTO's launcher would refuse in brackets that `read` has taken."""
        items = subscript if isinstance(subscript, tuple) else (subscript,)
        count = len(items) - len(self.dicts)
        traits = 0 if isinstance(items[count - 1], int) else _engine.TL_LAUNCH_FOREIGN_COUNT
        if count == 1:
            return traits | (_engine.TL_LAUNCH_LACKS_STREAM if self.dicts else 0)
        # By name, since torch may not be imported, or its NPU may be the real one.
        is_stream = items[0] is None or any(c.__name__ == "Stream" for c in type(items[0]).__mro__)
        return traits | (0 if is_stream else _engine.TL_LAUNCH_FOREIGN_STREAM)

    def dicts_for(self, constants: Mapping[str, Any]) -> list[dict[str, Any]]:
        """The dicts for which `read` gives these constants."""
        key = {name: constants[name] for name in self._fields}
        dtypes = {parameter: constants[name] for parameter, name in self.variables.items()}
        return [each for each in (key, dtypes) if each]

    def require_stream(self, subscript: object) -> None:
        """The brackets of an AI CPU kernel."""
        if isinstance(subscript, tuple | Mapping | numbers.Number):
            raise InvalidArgument(
                f"{self._definition.name} is an AI CPU kernel, so it takes no block count",
                hint="write kernel(...) or kernel[stream](...)",
            )

    def check(self, constants: Mapping[str, Any]) -> None:
        """Make the checks that are needed only once for each choice of constants."""
        parameters = inspect.signature(self._definition.function).parameters
        for parameter, variable in self.variables.items():
            if parameter not in parameters:
                raise self._conflict(f"pl.jit(datatype=...) names `{parameter}`, no parameter")
            if variable in parameters or variable in self._fields:
                other = "a parameter" if variable in parameters else "a tiling key's field"
                raise self._conflict(f"the datatype variable `{variable}` conflicts with {other}")
        for name in self._fields:
            if name in parameters or name in self._hidden_globals:
                other = "a parameter" if name in parameters else "a variable of the module"
                raise self._conflict(f"the tiling key's field `{name}` conflicts with {other}")
        if self.schema:
            self.schema.check_combination(constants)

    def _conflict(self, message: str) -> InvalidArgument:
        return InvalidArgument(message, self._definition.place)

    def _dtypes(self, given: Mapping[Any, Any]) -> dict[str, DataType]:
        if given.keys() != self.variables.keys():
            require_names(given, self.variables, "datatype")
        chosen: dict[str, DataType] = {}
        for parameter, variable in self.variables.items():
            if not isinstance(dtype := given[parameter], DataType):
                raise InvalidType(
                    f"the datatype of `{parameter}` must be one such as pl.DT_FP16, not {dtype!r}"
                )
            if chosen.setdefault(variable, dtype) != dtype:
                first = next(name for name, other in self.variables.items() if other == variable)
                raise InvalidVal(
                    f"`{first}` and `{parameter}` share the variable `{variable}`, "
                    f"but their datatypes are {chosen[variable]!r} and {dtype!r}"
                )
        return chosen

    @staticmethod
    def _block_dim(count: Any) -> int:
        try:
            if isinstance(count, bool):
                raise TypeError
            block_dim = operator.index(count)
        except TypeError:
            raise InvalidType(
                f"block_dim must be an integer, not {count!r}",
                hint="it comes first in the brackets, or second after the stream",
            ) from None
        if not -(2**63) <= block_dim < 2**63:
            raise OutOfRange("block_dim does not fit in 64 bits")
        return block_dim
