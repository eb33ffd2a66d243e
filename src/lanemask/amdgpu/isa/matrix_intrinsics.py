"""The matrix instruction that an intrinsic names."""

from typing import Final

from lanemask.amdgpu.isa.opcodes import GcnOpcode
from lanemask.amdgpu.isa.table import find_opcode

_JOINED: Final = ("_XF32", "16X16X32_I8", "32X32X16_I8")  # LLVM's opcodes lack the last underscore
_KNOWN: Final[dict[tuple[str, int, int, bool], GcnOpcode]] = {}


def matrix_opcode(intrinsic: str, column: int, wave_size: int, prefers_tied: bool) -> GcnOpcode | None:
    """The generation's form on VGPRs. Where there is a choice, `prefers_tied` asks for the one in which C is D."""
    key = intrinsic, column, wave_size, prefers_tied
    found = _KNOWN.get(key) or _find(intrinsic, column, wave_size, prefers_tied)
    if found is not None:
        _KNOWN[key] = found
    return found


def _find(intrinsic: str, column: int, wave_size: int, prefers_tied: bool) -> GcnOpcode | None:
    name = "V_" + intrinsic.removeprefix("llvm.amdgcn.").upper().replace(".", "_")
    if name.startswith("V_MFMA") and name.endswith(_JOINED):
        name = "".join(name.rsplit("_", 1))
    tied = ["_mac_vgprcd_e64", f"_twoaddr_w{wave_size}", f"_w{wave_size}_twoaddr"]
    apart = ["_vgprcd_e64", f"_threeaddr_w{wave_size}", f"_w{wave_size}_threeaddr"]
    for suffix in (tied + apart if prefers_tied else apart + tied) + ["_e64"]:
        found = find_opcode(name + suffix)
        if found is not None and found.numbers[column] >= 0:
            return found
    return None
