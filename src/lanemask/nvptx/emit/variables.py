"""Prints the module's variables. PTX has no forward references, so each comes after those whose addresses it holds."""

from typing import Final

from lanemask.ir.constants import Aggregate, Undefined, Zeros
from lanemask.ir.image import Image, Reference
from lanemask.ir.model import Module, Variable
from lanemask.ir.target import Space
from lanemask.nvptx.abi import storage_space
from lanemask.nvptx.emit.names import Names, linkage_of
from lanemask.nvptx.isa.modifiers import SPACE_NAMES

_POINTER_BYTES: Final = 8
_MASK_VERSION: Final = 71  # of PTX, from which an initialiser can hold one byte of an address
_OPAQUE_TYPES: Final = {"nvvm.texture": ".texref", "nvvm.surface": ".surfref"}
_STRUCTORS: Final = ("llvm.global_ctors", "llvm.global_dtors")


def alignment_of(variable: Variable) -> int:
    return variable.align or variable.module.layout.align(variable.value_type)


class VariablePrinter:
    def __init__(self, module: Module, names: Names) -> None:
        self.module = module
        self.names = names
        self.version = 0  # the least PTX version that the text needs
        self._images: dict[Variable, Image] = {}

    def print(self) -> str:
        variables = []
        for variable in self.module.variables():
            if variable.name in _STRUCTORS and isinstance(variable.initializer, Aggregate):
                raise variable.error(f"@{variable.name} is not supported: PTX has no constructors or destructors")
            if not variable.name.startswith(("llvm.", "nvvm.")) and variable.section != "llvm.metadata":
                variables.append(variable)
                if _is_defined(variable) and not isinstance(variable.initializer, Undefined | Zeros):
                    self._images[variable] = Image(variable)
        return "".join([self._declaration(variable) for variable in self._in_dependency_order(variables)])

    def _in_dependency_order(self, variables: list[Variable]) -> list[Variable]:
        """A depth-first search. A variable is in `is_done` from when it is first met, and true once it is placed."""
        ordered = []
        is_done: dict[Variable, bool] = {}
        work = [(variable, False) for variable in reversed(variables)]
        while work:
            variable, is_leaving = work.pop()
            if is_leaving:
                is_done[variable] = True
                ordered.append(variable)
            elif variable not in is_done:
                is_done[variable] = False
                work.append((variable, True))
                work += [(named, False) for named in self._named_by(variable)]
            elif not is_done[variable]:
                raise variable.error(f"the initialiser of @{variable.name} leads back to it, which PTX cannot express")
        return ordered

    def _named_by(self, variable: Variable) -> list[Variable]:
        image = self._images.get(variable)
        references = [] if image is None else image.references
        return [reference.symbol for reference in references if isinstance(reference.symbol, Variable)]

    def _declaration(self, variable: Variable) -> str:
        space = storage_space(variable)
        if space not in (Space.GLOBAL, Space.SHARED, Space.CONSTANT):
            raise variable.error(f"a variable in address space {space} is not supported on NVPTX")
        is_common = variable.linkage == "common" and space == Space.GLOBAL
        linkage = ".common " if is_common else linkage_of(variable, _is_defined(variable))
        for key, opaque_type in _OPAQUE_TYPES.items():
            if key in variable.metadata:
                return f"{linkage}.global {opaque_type} {self.names.of(variable)};\n"
        size = self.module.layout.size(variable.value_type)
        align = alignment_of(variable)
        image = self._images.get(variable)
        unit = 1
        items: list[str] = []
        if image is not None and (image.references or any(image.data)):
            if space == Space.SHARED:
                raise variable.error(f"@{variable.name} is in shared memory, which cannot have an initial value")
            unit, items = self._items(variable, image)
        is_open = size == 0 and not _is_defined(variable)
        length = "" if is_open else str(max(size // unit, 1))
        initializer = " = {" + ", ".join(items) + "}" if items else ""
        element = f".u{unit * 8}" if image is not None and image.references else ".b8"
        managed = " .attribute(.managed)" if "nvvm.managed" in variable.metadata else ""
        head = f"{linkage}.{SPACE_NAMES[space]}{managed} .align {max(align, unit)} {element}"
        return f"{head} {self.names.of(variable)}[{length}]{initializer};\n"

    def _items(self, variable: Variable, image: Image) -> tuple[int, list[str]]:
        """The size of an element, and the elements: words if every address is a whole one, and otherwise bytes."""
        data, references = image.data, image.references
        if not references:
            return 1, [str(byte) for byte in data.rstrip(b"\0")]
        unit = _POINTER_BYTES
        if len(data) % unit == 0 and all(item.size == unit and item.offset % unit == 0 for item in references):
            items = [str(int.from_bytes(data[at : at + unit], "little")) for at in range(0, len(data), unit)]
            for reference in references:
                items[reference.offset // unit] = self._address(variable, reference)
            return unit, items
        self.version = _MASK_VERSION
        items = [str(byte) for byte in data]
        for reference in references:
            for byte in range(min(reference.size, _POINTER_BYTES)):
                items[reference.offset + byte] = f"0xFF{'00' * byte}({self._address(variable, reference)})"
        return 1, items

    def _address(self, variable: Variable, reference: Reference) -> str:
        symbol = reference.symbol
        text = self.names.mention(symbol)
        if isinstance(symbol, Variable):
            space = storage_space(symbol)
            if space == Space.SHARED or reference.address_space not in (Space.FLAT, space):
                raise variable.error(f"the initialiser of @{variable.name} cannot hold this address of @{symbol.name}")
            if reference.address_space == Space.FLAT:
                text = f"generic({text})"
        return f"{text}+{reference.addend}" if reference.addend else text


def _is_defined(variable: Variable) -> bool:
    return variable.initializer is not None and variable.linkage != "available_externally"
