"""`nvptx-tag-invariant-loads`: marks the global loads that nothing can overwrite, which select as `ld.global.nc`.

    define ptx_kernel void @k(ptr noalias readonly %p)
    %v = load float, ptr addrspace(1) %q    =>    %v = load float, ptr addrspace(1) %q, !invariant.load !{}

The roots are a kernel's `noalias readonly` arguments and the constant globals. Every pointer that could derive from one
is collected, then those that could also derive from something else are struck out. Linear in those pointers.
"""

from typing import Final

from lanemask.ir.addresses import pointer_sources
from lanemask.ir.constants import Undefined
from lanemask.ir.effects import is_plain_access
from lanemask.ir.model import Metadata, Module, Value
from lanemask.ir.opcodes import Op
from lanemask.ir.passes.kinds import ModulePass
from lanemask.ir.target import Space


def tag_invariant_loads(module: Module) -> None:
    roots: list[Value] = [variable for variable in module.variables() if variable.is_constant]
    for function in module.definitions():
        if function.is_kernel:
            for argument in function.arguments:
                attributes = argument.attributes
                if attributes.has("noalias") and attributes.has("readonly") and not attributes.has("byval"):
                    roots.append(argument)
    empty = Metadata([])
    for pointer in _derived_only_from(roots):
        if pointer.type.address_space in (Space.GLOBAL, Space.FLAT):
            for user in pointer.users():
                if user.opcode == Op.LOAD and is_plain_access(user):
                    user.metadata = {**user.metadata, "invariant.load": empty}


def _derived_only_from(roots: list[Value]) -> dict[Value, None]:
    derived = dict.fromkeys(roots)
    merges = []
    work = roots.copy()
    while work:
        for user in work.pop().users():
            if user.type.is_pointer and user not in derived and pointer_sources(user):
                derived[user] = None
                work.append(user)
                if user.opcode == Op.PHI or user.opcode == Op.SELECT:
                    merges.append(user)
    for merge in merges:
        if not all(origin in derived or isinstance(origin, Undefined) for origin in pointer_sources(merge)):
            work.append(merge)
    while work:
        mixed = work.pop()
        if mixed in derived:
            del derived[mixed]
            work += mixed.users()
    return derived


TAG_INVARIANT_LOADS: Final = ModulePass("nvptx-tag-invariant-loads", tag_invariant_loads, optional=True)
