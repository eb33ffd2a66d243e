"""Binds the functions that a kernel can reach: their parameters, their blocks, and the edges between those."""

from collections.abc import Sequence
from typing import Final

import numpy as np

from lanemask.ir.model import Argument, Block, Function, Instruction
from lanemask.ir.opcodes import Op
from lanemask.runtime.floats import Array
from lanemask.runtime.ir.forms import ADDRESS, WORD, Form, form_of, leaves
from lanemask.runtime.ir.image import Image
from lanemask.runtime.ir.instructions import (
    accesses,
    amdgcn,
    amdgcn_buffers,
    amdgcn_flow,
    amdgcn_lanes,
    amdgcn_matrix,
    calls,
    floating,
    hints,
    integers,
    nvvm,
    vectors,
)
from lanemask.runtime.ir.operands import Fixed, Operand, Semantics, copy, splat
from lanemask.runtime.ir.site import Body, Site
from lanemask.runtime.threads.flow import Code, Routine, arrange
from lanemask.runtime.threads.library import supplied
from lanemask.runtime.threads.steps import Branch, Receiver, Return

_GENERIC: Final = (
    accesses.BINDERS | calls.BINDERS | floating.BINDERS | hints.BINDERS | integers.BINDERS | vectors.BINDERS
)
_AMDGPU: Final = (
    _GENERIC
    | amdgcn.BINDERS
    | amdgcn_buffers.BINDERS
    | amdgcn_flow.BINDERS
    | amdgcn_lanes.BINDERS
    | amdgcn_matrix.BINDERS
)
_NVPTX: Final = _GENERIC | nvvm.BINDERS


def bind_reachable(image: Image) -> Code:
    kernel = _Binder(image.kernel, image, is_kernel=True).routine()
    callees: dict[int, Routine | str] = {}
    image.link()
    for function in image.functions:
        if not function.is_kernel:
            callees[image.address(function)] = _callee(function, image)
        image.link()
    return Code(kernel, callees)


def _callee(function: Function, image: Image) -> Routine | str:
    if not function.is_declaration:
        return _Binder(function, image).routine()
    return (supplied(function.name) if image.subtarget is None else None) or f"@{function.name}"


class _Binder:
    """Blocks are bound in reverse postorder, so every value but a phi is bound before its users."""

    def __init__(self, function: Function, image: Image, is_kernel: bool = False) -> None:
        self._body = body = Body(function, image, _NVPTX if image.subtarget is None else _AMDGPU)
        self._is_kernel = is_kernel
        self._blocks = [function.blocks[number] for number in function.graph().order]
        self._phis = {phi: body.registers(phi.type) for block in self._blocks for phi in block.phis()}
        self._jumps: list[tuple[list[int], int, Block]] = []  # the entries of branches' targets that are to be filled
        body.values.update(self._phis.items())

    def routine(self) -> Routine:
        body, starts = self._body, {}
        entry = Site(body, self._blocks[0].instructions()[0])
        parameters = self._take_launch(entry) if self._is_kernel else self._take_arguments(entry)
        for block in self._blocks:
            starts[block] = len(body.steps)
            for instruction in block.instructions()[:-1]:
                if instruction.opcode != Op.PHI:
                    body.values[instruction] = Site(body, instruction).bind()
            self._terminate(Site(body, block.terminator))
        for targets, index, block in self._jumps:
            targets[index] = starts[block]
        return arrange(f"@{body.function.name}", body.storage, parameters, body.steps)

    def _take_launch(self, site: Site) -> list[Receiver]:
        image = site.image
        for argument, data in zip(image.kernel.arguments, image.dispatch.arguments, strict=True):
            site.body.values[argument] = _kernel_argument(site, argument, data)
        return []

    def _take_arguments(self, site: Site) -> list[Receiver]:
        body, taken = self._body, []
        for argument in body.function.arguments:
            body.values[argument] = registers = body.registers(argument.type)
            taken += registers
            if pointee := argument.attributes.types.get("byval"):
                own = calls.allocate_argument(site, argument)
                size = splat(ADDRESS, site.layout.size(pointee))
                space = accesses.space_of(site, argument)
                accesses.transfer(site, accesses.Place(own, space), accesses.Place(registers[0], space), size)
                body.values[argument] = [own]
        if body.function.value_type.is_variadic:
            body.extra_arguments = buffer = body.register(ADDRESS)
            taken.append(buffer)
        return [calls.receiver(register) for register in taken]

    def _terminate(self, site: Site) -> None:
        terminator = site.instruction
        if terminator.opcode == Op.RET:
            site.emit(Return(None if self._is_kernel else [calls.sender(operand) for operand in site.inputs]))
        elif terminator.opcode == Op.UNREACHABLE:
            hints.fail(site, "`unreachable` is reached")
            site.emit(Return(None))
        elif terminator.opcode == Op.SWITCH:
            self._branch(site, terminator.targets, _chosen_case(site))
        elif terminator.operands:
            self._branch(site, terminator.targets[::-1], site.inputs[0])
        else:
            self._jump(site, terminator.targets[0])

    def _branch(self, site: Site, successors: Sequence[Block], index: Operand) -> None:
        """An edge to a block with phis gets steps of its own."""
        targets, edges = [0] * len(successors), {}
        site.emit(Branch(targets, index))
        for position, successor in enumerate(successors):
            if not successor.phis():
                self._jumps.append((targets, position, successor))
                continue
            if successor not in edges:
                edges[successor] = len(site.body.steps)
                self._jump(site, successor)
            targets[position] = edges[successor]

    def _jump(self, site: Site, successor: Block) -> None:
        phis: list[Instruction] = successor.phis()
        if phis:
            sources = [operand for phi in phis for operand in site.operands(phi.incoming(site.instruction.block))]
            site.emit(copy([register for phi in phis for register in self._phis[phi]], sources))
        targets = [0]
        site.emit(Branch(targets))
        self._jumps.append((targets, 0, successor))


def _chosen_case(site: Site) -> Operand:
    """The position of a switch's target, where the default is first."""
    [value] = site.operands(site.arguments[0])
    cases = np.array([site.immediate(index) for index in range(1, len(site.arguments))], value.form.dtype)
    order = np.argsort(cases)
    ascending = cases[order]

    def position(values: Array) -> Array:
        if not len(cases):
            return np.zeros(len(values), np.intp)
        nearest = np.minimum(ascending.searchsorted(values), len(cases) - 1)
        return np.where(ascending[nearest] == values, order[nearest] + 1, 0)

    return site.compute(WORD, Semantics(position), [value])


def _kernel_argument(site: Site, argument: Argument, data: bytes) -> list[Operand]:
    image, row = site.image, np.frombuffer(data, np.uint8)[None]
    if argument.attributes.has("byref") and image.subtarget is not None:
        offset = image.kernarg_layout.arguments[argument.index].offset
        return [splat(form_of(argument.type, site.layout), image.kernarg + offset)]
    if argument.attributes.has("byval") and image.subtarget is None:
        own = calls.allocate_argument(site, argument)
        if data:
            accesses.store(site, accesses.Place(own, accesses.space_of(site, argument)), Fixed(Form(8, len(data)), row))
        return [own]
    return [Fixed(form, form.from_bytes(row[:, offset:])) for offset, form in leaves(argument.type, site.layout)]
