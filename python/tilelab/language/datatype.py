"""The class of the `DT_*` constants."""

from __future__ import annotations

from dataclasses import dataclass

_C_TYPES = {
    "bool": "bool",
    "fp16": "half",
    "bf16": "bfloat16_t",
    "fp32": "float",
    "fp8e4m3fn": "float8_e4m3_t",
    "fp8e5m2": "float8_e5m2_t",
    "fp8e8m0": "float8_e8m0_t",
    "fp4e2m1": "float4_e2m1x2_t",
    "fp4e1m2": "float4_e1m2x2_t",
    "hf8": "hifloat8_t",
}


@dataclass(frozen=True)
class DataType:
    """An element type, such as `pl.DT_FP32`. As an annotation it declares a scalar parameter."""

    name: str
    width: int

    def bits(self) -> int:
        """Bits per element."""
        return self.width

    def is_signed_int(self) -> bool:
        return self.name.startswith("DT_INT")

    def is_unsigned_int(self) -> bool:
        return self.name.startswith("DT_UINT")

    def is_int(self) -> bool:
        return self.is_signed_int() or self.is_unsigned_int()

    def is_float(self) -> bool:
        return not self.is_int() and self.name != "DT_BOOL"

    def to_string(self) -> str:
        """The short name, such as "fp16"."""
        return self.name.removeprefix("DT_").lower()

    def to_c_type_string(self) -> str:
        """The device compiler's name, such as "half"."""
        return _C_TYPES.get(self.to_string(), f"{self.to_string()}_t")

    get_bit = bits
    is_signed = is_signed_int
    is_unsigned = is_unsigned_int
    __str__ = to_string

    def __repr__(self) -> str:
        return str(self.name)
