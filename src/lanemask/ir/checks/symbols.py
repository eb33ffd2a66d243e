"""The rules for functions, variables and aliases as symbols: linkage, prototypes and what they are defined by."""

from typing import Final

from lanemask.ir import types
from lanemask.ir.checks.instructions import broken_rule
from lanemask.ir.checks.intrinsics import signature_problem
from lanemask.ir.checks.metadata import ranges_problem
from lanemask.ir.constants import Aggregate, Bytes, Constant, Expression, Zeros
from lanemask.ir.limits import ALIAS_LIMIT, ALIGNMENT_LIMIT, VARIABLE_LIMIT, copy_problem, size_problem
from lanemask.ir.model import Alias, Function, Global, Module, Value, Variable
from lanemask.ir.opcodes import Op
from lanemask.ir.references import references
from lanemask.ir.target import Space
from lanemask.ir.types import Kind

_INTERPOSABLE: Final = ("weak", "linkonce", "common", "extern_weak")
_LISTS_OF_SYMBOLS: Final = ("llvm.used", "llvm.compiler.used")
_LISTS_OF_FUNCTIONS: Final = ("llvm.global_ctors", "llvm.global_dtors")
_NEVER_VARIADIC: Final = ("amdgpu_kernel", "spir_kernel", "ptx_kernel", "ptx_device", "fastcc", "coldcc")
_SHADERS: Final = ("amdgpu_vs", "amdgpu_hs", "amdgpu_gs", "amdgpu_ps", "amdgpu_cs", "amdgpu_cs_chain")


def symbol_problem(symbol: Global) -> str:
    if symbol.align > ALIGNMENT_LIMIT:
        return f"@{symbol.name} is aligned to {symbol.align} bytes, and the limit is {ALIGNMENT_LIMIT}"
    if symbol.comdat and symbol.comdat not in symbol.module.comdats:
        return f"the comdat ${symbol.comdat} is not defined"
    if symbol.visibility and symbol.is_local:
        return f"@{symbol.name} is {symbol.linkage}, so it cannot be {symbol.visibility}"
    if isinstance(symbol, Function):
        return _linkage_problem(symbol, bool(symbol.blocks)) or _prototype_problem(symbol)
    if isinstance(symbol, Variable):
        return _linkage_problem(symbol, symbol.initializer is not None) or _variable_problem(symbol)
    assert isinstance(symbol, Alias)
    return _linkage_problem(symbol, True) or constant_problem(symbol.aliasee, symbol.module) or _alias_problem(symbol)


def constant_problem(constant: Value, module: Module) -> str:
    """Recursion is as deep as the constant nests, which the parser limits."""
    if isinstance(constant, Global):
        if isinstance(constant, Function) and constant.intrinsic:
            return "an intrinsic can only be called"
        return "" if module.globals.get(constant.name) is constant else f"@{constant.name} is not in the module"
    if not isinstance(constant, (Expression, Aggregate)):
        return ""
    problem = broken_rule(constant.instruction, module.layout) if isinstance(constant, Expression) else ""
    for part in references(constant):
        if not problem and not isinstance(part, Constant):
            problem = constant_problem(part, module)
    return problem


def _linkage_problem(symbol: Global, is_defined: bool) -> str:
    linkage = symbol.linkage
    if not is_defined and linkage and linkage != "extern_weak":
        return f"@{symbol.name} has no body, so it cannot be {linkage}"
    if symbol.comdat and (not is_defined or linkage == "available_externally" or linkage == "common"):
        return f"@{symbol.name} is {linkage or 'a declaration'}, so it cannot be in a comdat"
    if is_defined and linkage == "extern_weak":
        return f"@{symbol.name} is defined, so it cannot be extern_weak"
    if (linkage == "common" or linkage == "appending") and not isinstance(symbol, Variable):
        return f"only a variable can be {linkage}"
    if "dllimport" in symbol.qualifiers:
        is_external = (not is_defined or linkage == "available_externally") and "dso_local" not in symbol.qualifiers
        return "" if is_external and not symbol.visibility else f"@{symbol.name} is here, so it cannot be dllimport"
    if "dllexport" in symbol.qualifiers and (symbol.is_local or symbol.visibility == "hidden"):
        return f"@{symbol.name} is {symbol.visibility or linkage}, so it cannot be dllexport"
    return ""


def _prototype_problem(function: Function) -> str:
    signature, convention = function.value_type, function.convention
    if function.intrinsic:
        if function.blocks:
            return f"the intrinsic @{function.name} cannot have a body"
        return signature_problem(function) if function.use_count else ""  # as in LLVM, a stale one does no harm
    if types.METADATA in signature.fields or types.TOKEN in signature.fields:
        return "only an intrinsic can take or give metadata or a token"
    if function.attributes.has("builtin"):
        return "the attribute builtin is for a call"
    is_amd_kernel = function.is_kernel and convention != "ptx_kernel"
    if is_amd_kernel and signature.result is not types.VOID:
        return f"the kernel @{function.name} must return void"
    if signature.is_variadic and (convention in _NEVER_VARIADIC or convention in _SHADERS):
        return f"@{function.name} is {convention}, so it cannot be variadic"
    is_entry = is_amd_kernel or convention in _SHADERS
    for argument in function.arguments:
        attributes = argument.attributes
        if "immarg" in attributes.keywords or "elementtype" in attributes.types:
            return "only a parameter of an intrinsic can be immarg or have an elementtype"
        problem = (size_problem(argument.type) if function.blocks else "") or copy_problem(attributes)
        if problem:
            return problem
        if is_entry and attributes.types:
            if attributes.has("sret") or (attributes.has("byval") and convention != "spir_kernel"):
                return f"@{function.name} is {convention}, so no parameter can be byval or sret"
            if attributes.has("byref") and 0 < argument.type.address_space == function.module.layout.alloca_space:
                return f"@{function.name} is {convention}, so no byref parameter can point to the stack"
    return ""


def _variable_problem(variable: Variable) -> str:
    name, type, initializer = variable.name, variable.value_type, variable.initializer
    if type is types.METADATA or type is types.TOKEN:
        return f"no variable has the type {type}"
    address = variable.metadata.get("absolute_symbol")
    if address is not None:
        problem = ranges_problem(address, types.integer(variable.module.layout.bits(variable.type)), True)
        if problem:
            return f"!absolute_symbol {problem}"
    if initializer is None:
        return ""
    if initializer.type is not type:
        return f"the initializer of @{name} must be a {type}"
    size = variable.module.layout.size(type)
    if size > VARIABLE_LIMIT and variable.type.address_space != Space.SHARED:  # there, each target has its own limit
        return f"@{name} has {size} bytes, and the limit is {VARIABLE_LIMIT}"
    if variable.linkage == "common" and (variable.is_constant or not _is_zero(initializer)):
        return f"@{name} is common, so it must be a global that starts as zero"
    if variable.linkage == "appending" and type.kind != Kind.ARRAY:
        return f"@{name} is appending, so it must be an array"
    if name in _LISTS_OF_SYMBOLS or name in _LISTS_OF_FUNCTIONS:
        return _list_problem(variable, initializer) or constant_problem(initializer, variable.module)
    return constant_problem(initializer, variable.module)


def _is_zero(constant: Value) -> bool:
    if isinstance(constant, Aggregate):
        return all(_is_zero(member) for member in constant.members)
    if isinstance(constant, Bytes):
        return not any(constant.data)
    return isinstance(constant, Zeros) or (isinstance(constant, Constant) and not constant.bits)


def _list_problem(variable: Variable, initializer: Value) -> str:
    if variable.linkage != "appending" or variable.use_count:
        return f"@{variable.name} must be appending, and nothing may use it"
    element = variable.value_type.element
    if variable.name in _LISTS_OF_FUNCTIONS:
        fields = element.fields if element.kind == Kind.STRUCT else []
        is_valid = len(fields) == 3 and fields[0] is types.I32 and fields[1].is_pointer and fields[2].is_pointer
        return "" if is_valid else f"@{variable.name} must be an array of {{ i32, ptr, ptr }}"
    is_valid = element.is_pointer and (isinstance(initializer, Aggregate) or not variable.value_type.count)
    for member in references(initializer):
        while isinstance(member, Expression) and member.instruction.opcode != Op.INTTOPTR:
            member = member.instruction.operands[0]
        is_valid = is_valid and isinstance(member, Global)
    return "" if is_valid else f"@{variable.name} must be an array of the addresses of symbols"


def _alias_problem(alias: Alias) -> str:
    if not alias.aliasee.type.is_pointer or not isinstance(alias.aliasee, Global | Expression):
        return f"the alias @{alias.name} must point to a definition"
    parts: list[Value] = [alias.aliasee]
    for part in parts:
        if part is alias:
            return f"the alias @{alias.name} leads back to itself"
        if len(parts) > ALIAS_LIMIT:
            return f"the alias @{alias.name} leads through more than {ALIAS_LIMIT} aliases and constants"
        if isinstance(part, Alias) and part.linkage in _INTERPOSABLE:
            return f"the alias @{alias.name} cannot point to @{part.name}, an alias that is {part.linkage}"
        if isinstance(part, Alias | Expression):
            parts.extend(references(part))
        elif isinstance(part, Global) and not _can_be_aliased(part, alias):
            return f"the alias @{alias.name} must point to a definition"
    return ""


def _can_be_aliased(symbol: Global, alias: Alias) -> bool:
    if (symbol.linkage == "available_externally") != (alias.linkage == "available_externally"):
        return False
    return bool(symbol.blocks) if isinstance(symbol, Function) else bool(references(symbol))
