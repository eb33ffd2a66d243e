"""The processors, with the first PTX version that has each. Both are numbered as in their names: 7.8 is 78."""

from typing import Final

DEFAULT_PROCESSOR: Final = "sm_75"
FIRST_VERSIONS: Final = {"sm_75": 63, "sm_80": 70, "sm_86": 71, "sm_87": 74, "sm_89": 78, "sm_90": 78, "sm_90a": 80}

# The most that any of them gives a kernel's arguments, a thread and a block.
MAX_PARAMETER_BYTES: Final = 32764
MAX_LOCAL_BYTES: Final = 512 * 1024
MAX_SHARED_BYTES: Final = 227 * 1024

# Only single passes take these.
OTHER_PROCESSORS: Final = r"sm_(?:2[01]|3[0257]|5[023]|6[012]|7[02]|88|1(?:0[013]|10|2[01])[af]?)"
