"""The table of `lanemask compile --stats`."""

from typing import TextIO

from lanemask.core.program import Kernel

_HEADINGS = {
    "registers": "VGPRs",
    "scalar_registers": "SGPRs",
    "spills": "VGPR spills",
    "scalar_spills": "SGPR spills",
    "scratch": "scratch",
    "lds": "LDS",
    "code_size": "code",
    "occupancy": "occupancy",
    "occupancy_limit": "limited by",
}


def print_statistics(kernels: dict[str, list[Kernel]], stream: TextIO) -> None:
    """`kernels` has those of each input. PTX lacks the columns that ptxas decides."""
    named = [
        (f"{source}: " * (len(kernels) > 1) + _printable(kernel.name), kernel)
        for source, own in kernels.items()
        for kernel in own
    ]
    if not named:
        print("there is no kernel", file=stream)
        return
    fields = [field for field in _HEADINGS if getattr(named[0][1], field) is not None]
    rows = [["kernel", *(_HEADINGS[field] for field in fields)]]
    rows += [[name, *(str(getattr(kernel, field)) for field in fields)] for name, kernel in named]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for name, *figures in rows:
        print(name.ljust(widths[0]), *map(str.rjust, figures, widths[1:]), sep="  ", file=stream)
    if "registers" not in fields:
        print("ptxas decides on registers, spills, code size and occupancy: see `ptxas -v`", file=stream)


def _printable(name: str) -> str:
    return name if name.isprintable() else repr(name)
