"""Type and operation legalisation.

Needs IR without constant expressions, switches or memory intrinsics. Leaves `Form.LEGAL`, so that a selector has few
types and operations to know:

- Scalars are i1, i8, i16, i32, i64, half, bfloat, float, double and pointers. Every block is reachable.
- A `getelementptr` adds one byte offset of the pointer's width. `ptrtoint` and `inttoptr` keep the width.
- Each load and store is one access that the target has, and none is of i1.
- Vectors are only loaded, stored, bitcast, built and taken apart at constant indices, unless the rules keep more.
- Signatures do not change. Arguments, call operands and results keep any type, and are taken apart and built right
  there, by extractvalue, extractelement, zext and bitcast, and their reverses. They pass through no phi or select.
- Divisions, float operations and generic intrinsics are those that the rules keep.

One walk in reverse postorder replaces each value of an illegal type by a bundle of its parts, and visits the new code
at once. Operations that the target lacks are expanded alike; divisions last, since known bits need complete phis.
The cost is linear in the code that results; legal scalar code takes a few tests for each instruction.

    %v = load <2 x i24>, ptr %p, align 4            %low = load i32, ptr %p, align 4
    %e = extractelement <2 x i24> %v, i32 0    =>   ...
    %z = zext i24 %e to i32                         %z = and i32 %low, 16777215
"""

from lanemask.ir import types
from lanemask.ir.addresses import offset_type
from lanemask.ir.constants import Constant, Undefined
from lanemask.ir.legal_types import is_legal_scalar
from lanemask.ir.model import Function, Instruction, Value
from lanemask.ir.opcodes import (
    Op,
    is_binary,
    is_division,
    is_float_binary,
    is_float_conversion,
    is_resize,
    is_terminator,
    may_have_effects,
)
from lanemask.ir.passes.legalize import accesses, aggregates, vectors
from lanemask.ir.passes.legalize.bundles import Bundle, Slicer
from lanemask.ir.passes.legalize.conversions import convert
from lanemask.ir.passes.legalize.division import divide_bit_by_bit, divide_by_constant
from lanemask.ir.passes.legalize.emitter import Emitter
from lanemask.ir.passes.legalize.floats import FLOAT_EXPANSIONS, PRIMITIVE_INTRINSICS, expand_float
from lanemask.ir.passes.legalize.hints import expand_hint
from lanemask.ir.passes.legalize.integer_intrinsics import INTEGER_EXPANSIONS
from lanemask.ir.passes.legalize.limbs import split_into_limbs
from lanemask.ir.passes.legalize.phis import SplitPhi
from lanemask.ir.passes.legalize.promotion import promote, promoted_type, resize
from lanemask.ir.passes.legalize.rules import Rules, arguments_of, operation_name
from lanemask.ir.passes.remove_unreachable import remove_unreachable_blocks


def legalize(function: Function, rules: Rules) -> None:
    remove_unreachable_blocks(function)
    legalizer = _Legalizer(function, rules)
    for instructions in [function.blocks[number].instructions() for number in function.graph().order]:
        for instruction in instructions:
            legalizer.visit(instruction)
    legalizer.finish()


class _Legalizer:
    def __init__(self, function: Function, rules: Rules) -> None:
        self.rules = rules
        self.layout = function.module.layout
        self.bundles: list[Bundle] = []
        self.split_phis: list[SplitPhi] = []
        self.divisions: list[Instruction] = []

    def finish(self) -> None:
        while self.split_phis or self.divisions:
            for split in self.split_phis:
                split.finish(self.bundles)
            self.split_phis = []
            divisions, self.divisions = self.divisions, []
            for division in divisions:
                self._expand(division)
        for bundle in self.bundles:
            bundle.set_operands([])

    def visit(self, instruction: Instruction) -> None:
        opcode = instruction.opcode
        if opcode == Op.CALL:
            self._visit_call(instruction)
        elif opcode == Op.PHI:
            if not is_legal_scalar(instruction.type):
                self._split_phi(instruction)
        elif opcode == Op.LOAD or opcode == Op.STORE:
            self._visit_access(instruction)
        elif is_terminator(opcode) or may_have_effects(opcode):
            self._keep(instruction)
        elif opcode == Op.GEP and instruction.type.is_pointer:
            self._visit_address(instruction)
        elif not self._has_legal_types(instruction):
            self._split(instruction)
        elif is_division(opcode):
            if isinstance(instruction.operands[1], Constant) or not self.rules.keeps(instruction):
                self.divisions.append(instruction)
        elif _is_float_operation(opcode) and not self.rules.keeps(instruction):
            self._expand(instruction)

    def _has_legal_types(self, instruction: Instruction) -> bool:
        opcode, type = instruction.opcode, instruction.type
        if not is_legal_scalar(type):
            return False
        if is_binary(opcode) or opcode == Op.SELECT:
            return True
        source = instruction.operands[0].type
        if opcode == Op.PTRTOINT or opcode == Op.INTTOPTR:
            return self.layout.bits(source) == self.layout.bits(type) and is_legal_scalar(source)
        return is_legal_scalar(source) and (opcode != Op.BITCAST or source is not type)

    def _replace(self, emit: Emitter, replacement: Value) -> None:
        if replacement is not emit.replaced:
            emit.replaced.replace_with(replacement)
        for instruction in emit.written:
            self.visit(instruction)

    def _keep(self, instruction: Instruction) -> None:
        """It stays, so its operands must be real values."""
        for index, operand in enumerate(instruction.operands):
            if isinstance(operand, Bundle):
                instruction.set_operand(index, Slicer(instruction, self.bundles).whole(operand))

    def _split_phi(self, phi: Instruction) -> None:
        split = SplitPhi(Emitter(phi), Slicer(phi, self.bundles), phi, vectors.piece_length(self.rules, phi))
        self.split_phis.append(split)
        for part in split.parts:
            if phi.type.is_aggregate or not part.type.is_vector:
                self.visit(part)

    def _visit_address(self, gep: Instruction) -> None:
        is_in_bytes = gep.subject_type is types.I8 and len(gep.operands) == 2
        if not is_in_bytes or gep.operands[1].type is not offset_type(self.layout, gep.type):
            emit = Emitter(gep)
            self._replace(emit, accesses.to_byte_offsets(emit, self.layout, gep))

    def _visit_access(self, access: Instruction) -> None:
        is_load = access.opcode == Op.LOAD
        if accesses.is_single_access(access, access.type if is_load else access.operands[0].type):
            self._keep(access)
            return
        emit, slicer = Emitter(access), Slicer(access, self.bundles)
        if is_load:
            self._replace(emit, accesses.split_load(emit, slicer, access))
        else:
            accesses.split_store(emit, slicer, access)
            self._replace(emit, Undefined(types.VOID))

    def _visit_call(self, call: Instruction) -> None:
        name = call.intrinsic
        if name in FLOAT_EXPANSIONS or name in INTEGER_EXPANSIONS or name in PRIMITIVE_INTRINSICS:
            if not _has_legal_signature(call):
                self._split(call)
            elif not self.rules.keeps(call):
                self._expand(call)
            return
        if name:
            emit = Emitter(call)
            replacement = self.rules.expand(emit, call)
            if replacement is None and not name.startswith("llvm.amdgcn.") and not name.startswith("llvm.nvvm."):
                replacement = expand_hint(emit, call) or self._vector_intrinsic(emit, call)
            if replacement is not None:
                self._replace(emit, replacement)
                return
        self._keep(call)

    def _vector_intrinsic(self, emit: Emitter, call: Instruction) -> Value | None:
        name = call.intrinsic
        if name in accesses.MASKED_ACCESSES:
            return accesses.split_masked(emit, Slicer(call, self.bundles), call)
        if name.startswith(vectors.REDUCTION_PREFIX):
            return vectors.reduce(emit, Slicer(call, self.bundles), call)
        if name == "llvm.get.active.lane.mask":
            return vectors.mask_below(emit, Slicer(call, self.bundles), call)
        if name.startswith(("llvm.vector.", "llvm.stepvector")):
            return vectors.rearrange(Slicer(call, self.bundles), call)
        return None

    def _split(self, instruction: Instruction) -> None:
        emit = Emitter(instruction)
        replacement = self._in_parts(emit, Slicer(instruction, self.bundles), instruction)
        if replacement is None:
            self._keep(instruction)
        else:
            self._replace(emit, replacement)

    def _in_parts(self, emit: Emitter, slicer: Slicer, instruction: Instruction) -> Value | None:
        """The same operation on types that are nearer to legal, or None if it may stay."""
        opcode, type, operands = instruction.opcode, instruction.type, instruction.operands
        is_indexing = opcode == Op.EXTRACTELEMENT or opcode == Op.INSERTELEMENT
        if is_indexing and not isinstance(operands[-1], Constant) and self.rules.keeps_index(instruction):
            return None
        if opcode == Op.EXTRACTELEMENT:
            return vectors.extract_element(emit, slicer, instruction)
        if opcode == Op.INSERTELEMENT:
            return vectors.insert_element(emit, slicer, instruction)
        if opcode == Op.SHUFFLEVECTOR:
            return vectors.shuffle(slicer, type, operands, instruction.indices)
        if opcode == Op.BITCAST:
            return operands[0] if operands[0].type is type else vectors.bitcast(slicer, operands[0], type)
        if opcode == Op.EXTRACTVALUE:
            return aggregates.extract_member(slicer, instruction)
        if opcode == Op.INSERTVALUE:
            return aggregates.insert_member(slicer, operands[0], operands[1], instruction.indices)
        if type.is_vector:
            length = vectors.piece_length(self.rules, instruction)
            if length == type.count > 1:
                return None
            words = vectors.split_into_words(emit, slicer, instruction) if length == 1 else None
            return words or vectors.split_elementwise(emit, slicer, instruction, length)
        if type.is_aggregate and opcode != Op.CALL:
            return aggregates.split_memberwise(emit, slicer, instruction)
        if type.is_aggregate and operands[0].type.is_vector:
            return vectors.split_paired(emit, slicer, instruction)
        return self._in_legal_integers(emit, slicer, instruction)

    def _in_legal_integers(self, emit: Emitter, slicer: Slicer, instruction: Instruction) -> Value | None:
        opcode, type, source = instruction.opcode, instruction.type, instruction.operands[0]
        if is_resize(opcode):
            return resize(slicer, opcode, source, type)
        if opcode == Op.PTRTOINT:
            address = types.integer(self.layout.bits(source.type))
            return None if type is address else emit.resize(emit.cast(opcode, source, address), type)
        if opcode == Op.INTTOPTR:
            address = types.integer(self.layout.bits(type))
            return None if source.type is address else emit.cast(opcode, emit.resize(source, address), type)
        if opcode == Op.ALLOCA:
            count = resize(slicer, Op.ZEXT if source.type.bits < 64 else Op.TRUNC, source, types.I64)
            instruction.set_operand(0, count)
            return None
        if opcode != Op.SELECT and opcode != Op.FREEZE and (type is types.FP128 or source.type is types.FP128):
            raise _unsupported(instruction)
        subject = type if opcode == Op.SELECT else source.type
        replacement = None
        if _is_integer_operation(instruction) and not is_legal_scalar(subject):
            if subject.bits % 64:
                replacement = promote(emit, slicer, instruction)
            else:
                replacement = split_into_limbs(emit, slicer, self.rules, instruction)
        return replacement or self._expand_generically(emit, instruction)

    def _expand(self, instruction: Instruction) -> None:
        """Replace an operation on legal scalars that the target does not keep."""
        emit = Emitter(instruction)
        self._replace(emit, self._expansion(emit, instruction))

    def _expansion(self, emit: Emitter, instruction: Instruction) -> Value:
        if not _divides_by_constant(instruction):
            replacement = self.rules.expand(emit, instruction)
            if replacement is not None:
                return replacement
        type = instruction.type
        if _is_integer_operation(instruction) and type.is_integer and promoted_type(type) is not type:
            replacement = promote(emit, Slicer(instruction, self.bundles), instruction)
            if replacement is not None:
                return replacement
        return self._expand_generically(emit, instruction)

    def _expand_generically(self, emit: Emitter, instruction: Instruction) -> Value:
        opcode, name = instruction.opcode, instruction.intrinsic
        if is_division(opcode):
            divisor = instruction.operands[1]
            if isinstance(divisor, Constant):
                return divide_by_constant(emit, self.rules, instruction, divisor)
            return divide_bit_by_bit(emit, instruction)
        if name in INTEGER_EXPANSIONS:
            replacement = INTEGER_EXPANSIONS[name](emit, name, arguments_of(instruction))
        elif is_float_conversion(opcode):
            replacement = convert(emit, instruction)
        else:
            replacement = expand_float(emit, instruction)
        if replacement is None:
            raise _unsupported(instruction)
        return replacement


def _has_legal_signature(call: Instruction) -> bool:
    for operand in call.operands:
        if not is_legal_scalar(operand.type):
            return False
    return is_legal_scalar(call.type) or (call.type.is_aggregate and is_legal_scalar(call.type.fields[1]))


def _is_float_operation(opcode: int) -> bool:
    return is_float_binary(opcode) or is_float_conversion(opcode) or opcode == Op.FNEG or opcode == Op.FCMP


def _is_integer_operation(instruction: Instruction) -> bool:
    if instruction.opcode == Op.CALL:
        return instruction.intrinsic in INTEGER_EXPANSIONS
    return not _is_float_operation(instruction.opcode)


def _divides_by_constant(instruction: Instruction) -> bool:
    return is_division(instruction.opcode) and isinstance(instruction.operands[1], Constant)


def _unsupported(instruction: Instruction) -> Exception:
    source, result = instruction.operands[0].type, instruction.type
    change = "" if source is result else f" to {result}"
    return instruction.error(f"{operation_name(instruction)} of {source}{change} is not supported")
