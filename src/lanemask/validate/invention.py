"""Invents a small launch from a kernel's signature, for a check that was given none.

A signature does not tell which integers are sizes or indices, so there are several recipes, from the one that shows
most to the one that is safest. The first that the kernel survives, and that makes it write something, is taken.
"""

import math
from dataclasses import dataclass
from typing import Any, Final

import numpy as np

from lanemask.core.errors import Error
from lanemask.ir.layout import DataLayout, align_up
from lanemask.ir.model import Argument, Function, Value
from lanemask.ir.opcodes import Op
from lanemask.ir.target import Space
from lanemask.ir.types import I8, Kind, Type
from lanemask.runtime import request
from lanemask.runtime.dispatch import MAX_BLOCK, Signature
from lanemask.runtime.programs import FLOAT_TYPE_NAMES, LoadedProgram
from lanemask.runtime.request import FLOAT_TYPES, POINTER_BYTES, Buffer, Pointer, Request
from lanemask.validate.launches import Array, Launch, Output

_BLOCK: Final = 64
_BUFFER_BYTES: Final = 1 << 18
_SHARED_BYTES: Final = 1 << 15
_SHARED_ALIGN: Final = 128  # that of a `double16`
_TRIAL_STEPS: Final = 50_000
_FLOAT_ARGUMENT: Final = 1.5
_ACCESSES: Final = (Op.LOAD, Op.STORE, Op.ATOMICRMW, Op.CMPXCHG)


@dataclass(frozen=True)
class _Recipe:
    integer: int  # every integer argument
    bound: int | None  # integers in buffers are below this


# 50 is less than the block, so that a test against the size diverges.
_RECIPES: Final = (_Recipe(50, None), _Recipe(50, 50), _Recipe(8, 8), _Recipe(3, 3), _Recipe(1, 2), _Recipe(0, 1))


def invent(kernel: Function, program: LoadedProgram) -> Launch:
    """If the kernel survives no recipe, the launch is one that shows its fault."""
    signature = program.signatures[kernel.name]
    spaces = [argument.type.address_space for argument in kernel.arguments if argument.type.is_pointer]
    if Space.CONSTANT in spaces and kernel.module.target.processor.startswith("sm_"):
        raise kernel.error(f"@{kernel.name} takes a pointer to constant memory, which a launch of PTX cannot give")
    idle = []
    for recipe in _RECIPES:
        launch = _launch(kernel, signature, recipe)
        try:
            results = launch.limited(_TRIAL_STEPS).after_input(program).known_results or {}
        except Error:
            continue
        if any(results[buffer.name].tobytes() != buffer.data.tobytes() for buffer in launch.request.buffers):
            return launch
        idle.append(launch)
    return idle[0] if idle else _launch(kernel, signature, _RECIPES[2])


def _launch(kernel: Function, signature: Signature, recipe: _Recipe) -> Launch:
    random = np.random.default_rng(0)
    arguments: list[Pointer | request.Value] = []
    outputs, words = {}, []
    offsets = _shared_offsets(kernel)
    for argument, parameter in zip(kernel.arguments, signature.parameters, strict=True):
        name = argument.name or f"arg{argument.index}"
        by_value = argument.attributes.types.get("byval") or argument.attributes.types.get("byref")
        if argument in offsets:
            arguments.append(request.Value(offsets[argument].to_bytes(parameter.size, "little"), "opaque"))
            words.append(f"{name} = shared memory from byte {offsets[argument]} on")
        elif argument.type.is_pointer and by_value is None and parameter.size == POINTER_BYTES:
            array = _contents(_element_type(argument), recipe, random)
            arguments.append(Pointer(Buffer(name, array.view(np.uint8))))
            outputs[name] = Output(array.dtype, array.shape)
            words.append(f"{name} = {len(array)} random {array.dtype}")
        else:
            data = _bytes(by_value or argument.type, kernel.module.layout, recipe.integer)
            arguments.append(request.Value(data.ljust(parameter.size, b"\0")[: parameter.size], "opaque"))
            words.append(f"{name} = {_shown(by_value or argument.type, data)}")
    # A kernel that bounds its workgroup, as Triton's do, may count on having all of it.
    block = signature.required_block or (signature.max_block if signature.max_block < MAX_BLOCK else _BLOCK, 1, 1)
    shared_bytes = min(offsets.values(), default=0) + _SHARED_BYTES if offsets or _has_dynamic_shared(kernel) else 0
    shared_bytes = min(shared_bytes, signature.max_shared_bytes)
    if recipe.bound is not None:
        words.append(f"integers in buffers below {recipe.bound}")
    description = ", ".join([f"one workgroup of {math.prod(block)}", *words])
    return Launch(Request(kernel.name, (1, 1, 1), block, tuple(arguments), shared_bytes), outputs, description)


def _shared_offsets(kernel: Function) -> dict[Argument, int]:
    """OpenCL's `local` pointers get equal parts of the dynamic memory, behind any layout of the variables."""
    layout = kernel.module.layout
    pointers = [each for each in kernel.arguments if each.type.is_pointer and each.type.address_space == Space.SHARED]
    if not pointers:
        return {}
    variables = [each for each in kernel.module.variables() if each.type.address_space == Space.SHARED]
    start = align_up(sum(layout.size(each.value_type) + each.align for each in variables), _SHARED_ALIGN)
    part = _SHARED_BYTES // len(pointers) // _SHARED_ALIGN * _SHARED_ALIGN
    return {pointer: start + index * part for index, pointer in enumerate(pointers)}


def _has_dynamic_shared(kernel: Function) -> bool:
    variables = kernel.module.variables()
    return any(variable.type.address_space == Space.SHARED and variable.initializer is None for variable in variables)


def _element_type(argument: Argument) -> np.dtype[Any]:
    """What the kernel accesses through the pointer, if it keeps to one type; or else unsigned words."""
    accessed: set[Type] = set()
    indexed: set[Type] = set()
    pointers: list[Value] = [argument]
    seen = set(pointers)
    for pointer in pointers:
        for user in pointer.users():
            derived: list[Value] = []
            if user.opcode in _ACCESSES and user.pointer is pointer:
                accessed.add(user.access_type.scalar)
            elif user.opcode == Op.STORE:  # unoptimised code keeps a pointer in a variable
                derived = [load for load in user.pointer.users() if load.opcode == Op.LOAD and load.type.is_pointer]
            elif ".buffer.load" in user.intrinsic or ".buffer.store" in user.intrinsic:
                accessed.add((user if ".load" in user.intrinsic else user.operands[0]).type.scalar)
            elif user.intrinsic.startswith(("llvm.memcpy", "llvm.memmove")):
                derived = user.operands[:2]
            elif user.callee is not None and user.callee.blocks:
                pairs = zip(user.callee.arguments, user.operands, strict=False)
                derived = [parameter for parameter, operand in pairs if operand is pointer]
            elif user.type.is_pointer:
                derived = [user]
                indexed |= _scalars(user.subject_type) if user.opcode == Op.GEP else set()
            pointers += [value for value in derived if value not in seen]
            seen.update(derived)
    indexed.discard(I8)  # a step in bytes says nothing
    if len(indexed) == 1 and all(type.is_float for type in indexed):
        accessed = indexed  # a struct of floats is often copied as integers
    if len(accessed) == 1:
        [only] = accessed
        if only.text in FLOAT_TYPE_NAMES:
            return np.dtype(FLOAT_TYPES[FLOAT_TYPE_NAMES[only.text]])
        if only.is_integer and only.bits in (8, 16, 32, 64):
            return np.dtype(f"i{only.bits // 8}")
    return np.dtype(np.uint32)


def _scalars(type: Type) -> set[Type]:
    scalars, work = set(), [type]
    seen = set(work)
    while work:
        each = work.pop()
        members = set(each.fields) if each.kind == Kind.STRUCT else {each.element} if each.count else set()
        scalars |= set() if members else {each}
        work += members - seen
        seen |= members
    return scalars


def _contents(dtype: np.dtype[Any], recipe: _Recipe, random: np.random.Generator) -> Array:
    count = _BUFFER_BYTES // dtype.itemsize
    if dtype.kind not in "iu":
        return random.uniform(-2, 2, count).astype(dtype)
    if recipe.bound is None:
        return random.integers(0, 256, _BUFFER_BYTES, np.uint8).view(dtype)
    return random.integers(0, recipe.bound, count).astype(dtype)


def _bytes(type: Type, layout: DataLayout, integer: int) -> bytes:
    """A value of the type in memory order. Pointers inside it are null."""
    if type.text in FLOAT_TYPE_NAMES:
        return request.float_value(_FLOAT_ARGUMENT, FLOAT_TYPE_NAMES[type.text]).data
    if type.is_integer:
        return (integer % (1 << type.bits)).to_bytes(layout.store_size(type), "little")
    data = b""
    if type.kind == Kind.STRUCT:
        for member, offset in zip(type.fields, layout.field_offsets(type), strict=False):
            data = data.ljust(offset, b"\0") + _bytes(member, layout, integer)
    elif type.count:
        data = _bytes(type.element, layout, integer).ljust(layout.size(type.element), b"\0") * type.count
    return data.ljust(layout.size(type), b"\0")


def _shown(type: Type, data: bytes) -> str:
    if type.is_integer:
        return str(int.from_bytes(data, "little"))
    return str(_FLOAT_ARGUMENT) if type.is_float else f"bytes {data.hex()}"
