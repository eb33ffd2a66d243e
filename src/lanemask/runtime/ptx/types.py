"""PTX's types, and how NumPy holds them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Final

import numpy as np

from lanemask.runtime.floats import BFLOAT16, Array


@dataclass(frozen=True, eq=False)
class Type:
    """A value is an array of `element` with a row for each thread. A packed type, such as f16x2, has columns."""

    name: str
    element: np.dtype[Any]
    count: int = 1

    @cached_property
    def size(self) -> int:
        return self.element.itemsize * self.count

    @cached_property
    def bits(self) -> int:
        """Of one element."""
        return 8 * self.element.itemsize

    @cached_property
    def is_float(self) -> bool:
        return self.element.kind not in "biu"

    @cached_property
    def is_signed(self) -> bool:
        return self.element.kind == "i"

    @cached_property
    def storage(self) -> np.dtype[Any]:
        """What a register of this type is an array of."""
        return self.element if self.name == "pred" else np.dtype("V16" if self.size == 16 else f"u{self.size}")

    @cached_property
    def mask(self) -> np.dtype[Any]:
        """Holds a bit for each bit of an element."""
        return self.element if self.name == "pred" else np.dtype(f"u{self.element.itemsize}")

    def unpack(self, raw: Array, element: np.dtype[Any]) -> Array:
        return raw.view(element) if self.count == 1 else raw.view(element).reshape(-1, self.count)

    def pack(self, values: Array) -> Array:
        return values.view(self.storage) if self.count == 1 else np.ascontiguousarray(values).view(self.storage)[:, 0]


_SCALARS: Final = [
    Type("pred", np.dtype(np.bool_)),
    *(Type(f"{kind}{8 * size}", np.dtype(f"u{size}")) for kind in "bu" for size in (1, 2, 4, 8)),
    *(Type(f"s{8 * size}", np.dtype(f"i{size}")) for size in (1, 2, 4, 8)),
    *(Type(f"f{8 * size}", np.dtype(f"f{size}")) for size in (2, 4, 8)),
    Type("bf16", BFLOAT16),
    Type("tf32", np.dtype(np.float32)),
    Type("b128", np.dtype(np.uint64), 2),
]
TYPES: Final = {scalar.name: scalar for scalar in _SCALARS}
TYPES.update({f"{name}x2": Type(f"{name}x2", TYPES[name].element, 2) for name in ("u16", "s16", "f16", "bf16", "f32")})

PRED: Final = TYPES["pred"]
U32: Final = TYPES["u32"]
S32: Final = TYPES["s32"]
U64: Final = TYPES["u64"]
F32: Final = TYPES["f32"]
