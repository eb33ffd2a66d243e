"""From final machine IR to a loadable code object, a relocatable one, or assembly.

Registers must be physical and every pseudo that makes code must be gone, apart from SI_PC_ADD_REL_OFFSET and the
opcodes that the table encodes under another name, such as SI_CALL and S_MOV_B32_term.
"""

from lanemask.amdgpu.emit.code import add_function, end_code
from lanemask.amdgpu.emit.kernels import FinishedKernel
from lanemask.amdgpu.emit.metadata import module_metadata
from lanemask.amdgpu.emit.resources import module_resources
from lanemask.amdgpu.emit.symbols import add_alias, add_variable, is_in_memory, symbol_of
from lanemask.amdgpu.isa.objects.line_table import LineTable
from lanemask.amdgpu.isa.objects.loadable import LinkError, write_loadable
from lanemask.amdgpu.isa.objects.model import CodeObject, symbol_name
from lanemask.amdgpu.isa.objects.relocatable import write_relocatable
from lanemask.amdgpu.isa.processors import encoded_names, has_encoder
from lanemask.amdgpu.kernarg import code_object_version
from lanemask.amdgpu.target import subtarget_of_ir
from lanemask.core.errors import NO_POSITION
from lanemask.core.program import Kernel, Program
from lanemask.ir import model as ir
from lanemask.ir.lines import Lines
from lanemask.mir.model import Module


def emit_program(module: Module) -> Program:
    """Raises an error for a module that only a linker could complete."""
    emission = _binary_emission(module)
    try:
        binary = write_loadable(emission.code, emission.lines)
    except LinkError as error:
        culprits = [value for value in module.source.globals.values() if symbol_name(value.name) == error.symbol]
        raise module.source.source.error(culprits[0].position if culprits else NO_POSITION, error.message) from None
    kernels = {kernel.function.name: kernel.summary() for kernel in emission.kernels}
    return Program(module.target.processor, kernels, binary, emission.assembly)


def emit_relocatable(module: Module) -> bytes:
    emission = _binary_emission(module)
    return write_relocatable(emission.code, emission.lines)


def emit_assembly(module: Module) -> str:
    return _Emission(module).assembly()


def describe_kernels(module: Module) -> list[Kernel]:
    return [kernel.summary() for kernel in _Emission(module).kernels]


def _binary_emission(module: Module) -> "_Emission":
    emission = _Emission(module)
    if not emission.target.is_hsa:
        message = f"an object file for {module.target.triple} is not supported: only assembly is, or amdhsa"
        raise module.source.source.error(NO_POSITION, message)
    return emission


class _Emission:
    def __init__(self, module: Module) -> None:
        source, target = module.source, subtarget_of_ir(module.source)
        if not has_encoder(target.chip) or "mesa3d" in target.triple:
            systems = f"only on amdhsa, amdpal or no system, for {encoded_names()}"
            message = f"code for {target.triple} {target.chip.name} is not supported: {systems}"
            raise source.source.error(NO_POSITION, message)
        if [line for line in source.assembly if line.strip()]:
            raise source.source.error(source.source.text.find("module asm"), "module asm is not supported")
        self.target = target
        self.code = CodeObject(target.chip, code_object_version(source), target.target_id)
        lines, table = Lines(source), LineTable()
        for function in module.functions:
            add_function(self.code, function, lines, table)
        table.files = {number: path for path, number in lines.files.items()}
        self.lines = table if table.lines else None
        self._source = source
        end_code(self.code)
        self.resources = list(zip(module.functions, module_resources(module, target), strict=True))
        self.kernels = [
            FinishedKernel(function, resources, symbol_of(self.code, function.source).size)
            for function, resources in self.resources
            if function.source.is_kernel and target.is_hsa
        ]
        self._add_data(source)
        self.code.metadata = module_metadata(source, target.target_id, self.kernels)

    def assembly(self) -> str:
        from lanemask.amdgpu.emit.assembly import print_assembly  # a compilation to a binary need not import it

        return print_assembly(self.target, self.resources, self.kernels, self.code, self._source)

    def _add_data(self, source: ir.Module) -> None:
        code = self.code
        for kernel in self.kernels:
            if kernel.name + ".kd" in source.globals:
                raise source.globals[kernel.name + ".kd"].error(f"the descriptor of @{kernel.name} needs this name")
            code.add_descriptor(symbol_of(code, kernel.function.source), kernel.descriptor)
        for variable in [variable for variable in source.variables() if _is_defined_here(variable)]:
            try:
                add_variable(code, variable)
            except ValueError as error:
                raise variable.error(str(error)) from None
        for value in source.globals.values():
            if isinstance(value, ir.Alias):
                add_alias(code, value)


def _is_defined_here(variable: ir.Variable) -> bool:
    return variable.initializer is not None and variable.linkage != "available_externally" and is_in_memory(variable)
