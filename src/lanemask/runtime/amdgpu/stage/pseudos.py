"""What each pseudo instruction means, in instructions that the executor has. Control flow is in `flow.py`."""

from collections.abc import Callable
from typing import Final

from lanemask.amdgpu.convention import RETURN_ADDRESS, STACK_POINTER
from lanemask.amdgpu.function_info import info_of
from lanemask.amdgpu.isa import registers
from lanemask.amdgpu.isa.opcodes import Fact, Format, GcnOpcode
from lanemask.amdgpu.isa.registers import VREG_1
from lanemask.amdgpu.isa.table import find_opcode
from lanemask.amdgpu.target import subtarget_of
from lanemask.core.passes import Form
from lanemask.mir.model import Function, Instruction, Kind, Operand, Register, Role, immediate, symbolic
from lanemask.mir.opcodes import INLINEASM, Opcode, Trait
from lanemask.mir.registers import RegisterClass, compose, sub_register
from lanemask.runtime.amdgpu.operands import is_vector
from lanemask.runtime.amdgpu.stage.frames import Activation
from lanemask.runtime.amdgpu.stage.inline_assembly import list_assembly
from lanemask.runtime.amdgpu.stage.listing import TAIL_CALLEE, Listing, Writer
from lanemask.runtime.amdgpu.stage.steps import GARBAGE, MERGE, MOVE, MOVE_WAVE, MOVES, is_plain_move, step_opcode
from lanemask.runtime.amdgpu.stage.symbols import OFFSET_TABLE_SLOT

ZERO: Final = immediate(0)
ALL_ONES: Final = immediate(-1)
_TRAP: Final = immediate(2)
_UNCHOSEN_STACK_POINTER: Final = "sp_reg"


class Expander(Writer):
    """A `vreg_1` becomes a lane mask of which a write changes only the active lanes' bits."""

    def __init__(self, listing: Listing, function: Function) -> None:
        super().__init__(listing, function.blocks[0])
        self.function = function
        self.target = subtarget_of(function)
        self._first_number = listing.reserve_numbers(len(function.registers))
        self.activation = Activation(function, self)
        self._renamed: dict[Register, Register] = {}
        self._booleans: set[Register] = set()
        self._spill_slots: dict[tuple[int, bool], Register] = {}

    def variable(self, register_class: RegisterClass, number: int | None = None) -> Operand:
        variable = super().variable(self.target.mask_class if register_class is VREG_1 else register_class, number)
        if register_class is VREG_1:
            self._booleans.add(variable.register)
        return variable

    def operand(self, operand: Operand) -> Operand:
        """The listing's name for one of the function's operands."""
        register = operand.register
        if operand.kind == Kind.FRAME_INDEX:
            return self.activation.address_of(operand.value)
        if not register.is_virtual:
            return STACK_POINTER.operand(operand.flags) if register.name == _UNCHOSEN_STACK_POINTER else operand
        if register not in self._renamed:
            number = self._first_number + register.number
            self._renamed[register] = self.variable(register.register_class, number).register
        return self._renamed[register].operand(operand.flags, operand.sub)

    def expand(self, instruction: Instruction) -> None:
        self.origin, kind = instruction, instruction.opcode
        name = kind.name
        if instruction.has(Trait.META) and name not in _MEANINGS:
            return
        if (access := _with_whole_register(name)) is not None and access.access_bytes:
            operands = [self.operand(operand) for operand in instruction.operands if not operand.flags & Role.IMPLICIT]
            self.emit(access, *operands, *operands[: len(access.slots) - len(operands)])
        elif name.startswith("SI_SPILL_") and name not in _MEANINGS:
            self._spill(instruction)
        elif name in _MEANINGS:
            _MEANINGS[name](self, [self.operand(operand) for operand in instruction.operands])
        elif isinstance(kind, GcnOpcode) and kind.format != Format.PSEUDO:
            operands = [self.operand(operand) for operand in instruction.operands]
            if not kind.has(Fact.CROSSES_LANES):
                self.tie(kind, operands)
            # Only the rules of hazards need them, and they must be the hardware's, as the decoder's are.
            implicit = self.target.implicit_operands(kind) if self.function.form & Form.SPACED else []
            self.emit(kind, *operands[: len(kind.slots)], *implicit)
        else:
            self.emit(step_opcode(name))

    def emit_mask(self, stem: str, *operands: Operand) -> None:
        self.emit(self.target.mask_opcode(stem), *operands)

    def copy(self, destination: Operand, source: Operand) -> None:
        from_boolean = source.register in self._booleans
        if destination.register in self._booleans:
            if is_vector(source):
                source, words = self.temporary(self.target.mask_class), source
                self.emit("V_CMP_NE_U32_e64", source, ZERO, words)
            self.emit(MERGE, destination, source)
        elif from_boolean and is_vector(destination):
            self.emit("V_CNDMASK_B32_e64", destination, ZERO, ZERO, ZERO, ALL_ONES, source)
        elif from_boolean:
            self.emit(MOVE, destination, GARBAGE)
            self.emit(MERGE, destination, source)
        elif source.register is registers.SCC and destination.register is not registers.SCC:
            is_mask = destination.register.is_virtual
            self.emit(f"S_CSELECT_B{32 * destination.width}", destination, ALL_ONES if is_mask else immediate(1), ZERO)
        elif destination.register is registers.SCC and source.register.is_virtual:
            self.emit_mask("S_AND", self.temporary(self.target.mask_class), source, self.target.exec.use())
        elif destination.register is registers.SCC and source is not GARBAGE:
            self.emit("S_CMP_LG_U64" if source.width == 2 else "S_CMP_LG_U32", source, ZERO)
        else:
            self.emit(MOVE, destination, source)

    def copy_all(self, copies: list[tuple[Instruction, Operand, Operand]]) -> None:
        """Each has an origin, a destination and a source. They go into one bank, and none reads another's result."""
        plain: list[Operand] = []
        for self.origin, destination, source in copies:
            has_boolean = destination.register in self._booleans or source.register in self._booleans
            if not has_boolean and is_plain_move(destination, source, is_vector(destination)):
                plain += destination, source
            else:
                self.copy(destination, source)
        if plain:
            self.origin = copies[0][0]
            self.emit(MOVES, *plain)

    def tie(self, kind: Opcode, operands: list[Operand]) -> None:
        """Machine code finds a tied source in the result's register, unless it moves data between lanes."""
        for index, operand in enumerate(operands):
            tied_to = kind.slots[index].tied_to if index < len(kind.slots) else operand.flags // Role.TIED - 1
            if tied_to < 0 or not operand.is_use:
                continue
            if operand.width == operands[tied_to].width and not operand.same_as(operands[tied_to]):
                self.emit(MOVE, operands[tied_to], operand)

    def _spill(self, instruction: Instruction) -> None:
        """A slot that only such pseudos name is as good as a register."""
        data, slot = self.operand(instruction.operands[0]), instruction.operands[1]
        has_offset = "offset" in instruction.opcode.indices and instruction.named("offset").value != 0
        if slot.kind != Kind.FRAME_INDEX or has_offset:
            self.emit(step_opcode("this address of a spill slot"))
            return
        key, widest = (slot.value, is_vector(data)), registers.WIDTHS[-1]
        if key not in self._spill_slots:
            width = min(max(self.function.frame.at(slot.value).size // 4, 1), widest)
            register_class = registers.vgpr_class(width) if is_vector(data) else registers.sgpr_class(width)
            self._spill_slots[key] = self.variable(register_class).register
        place = self._spill_slots[key].operand(0, sub_register(0, data.width))
        move = MOVE_WAVE if "WWM" in instruction.opcode.name else MOVE
        self.emit(move, *((data, place) if instruction.opcode.def_count else (place, data)))


Meaning = Callable[[Expander, list[Operand]], None]


def _with_whole_register(name: str) -> GcnOpcode | None:
    """The load or store for which one of LLVM's with a 16-bit register stands."""
    stem = name.removesuffix("_t16")
    return None if stem == name else find_opcode(stem + "_gfx9" if stem.startswith("DS_") else stem)


def _part(operand: Operand, sub: int) -> Operand:
    return operand.register.operand(0, compose(operand.sub, sub))


def _halves(operand: Operand) -> list[Operand]:
    if operand.is_register:
        return [_part(operand, sub_register(index)) for index in range(2)]
    return [immediate(operand.value >> shift & 0xFFFFFFFF) for shift in (0, 32)]


def _nothing(out: Expander, operands: list[Operand]) -> None:
    pass


def _copy(out: Expander, operands: list[Operand]) -> None:
    out.copy(operands[0], operands[1])


def _same_as(name: str, count: int) -> Meaning:
    return lambda out, operands: out.emit(name, *operands[:count])


def _sequence(out: Expander, operands: list[Operand]) -> None:
    pairs = zip(operands[1::2], operands[2::2], strict=False)
    out.emit(MOVE, *[operand for source, index in pairs for operand in (_part(operands[0], index.sub), source)])


def _insert(out: Expander, operands: list[Operand]) -> None:
    result, base, source, index = operands[:4]
    out.emit(MOVE, result, base if base.is_register else GARBAGE, _part(result, index.sub), source)


def _inline_assembly(out: Expander, operands: list[Operand]) -> None:
    out.tie(INLINEASM, operands)
    list_assembly(out, out.target, operands)


def _address(out: Expander, operands: list[Operand]) -> None:
    symbol = operands[1]
    flag = OFFSET_TABLE_SLOT if "gotprel" in symbol.target_flag else ""
    out.emit(MOVE, operands[0], symbolic(symbol.kind, symbol.text, symbol.value, flag))


def _return(out: Expander, operands: list[Operand]) -> None:
    out.activation.leave()
    out.emit("S_SETPC_B64", RETURN_ADDRESS.use())


def _tail_call(out: Expander, operands: list[Operand]) -> None:
    out.copy(TAIL_CALLEE.use(), operands[0])
    out.activation.leave()
    out.emit("S_SETPC_B64", TAIL_CALLEE.use())


def _scalar_pair(low: str, high: str) -> Meaning:
    def expand(out: Expander, operands: list[Operand]) -> None:
        for name, words in zip((low, high), zip(*map(_halves, operands[:3]), strict=True), strict=True):
            out.emit(name, *words)

    return expand


def _vector_pair(low: str, high: str) -> Meaning:
    def expand(out: Expander, operands: list[Operand]) -> None:
        result, left, right = map(_halves, operands[:3])
        carry = out.temporary(out.target.mask_class)
        out.emit(low, result[0], carry, left[0], right[0], ZERO)
        out.emit(high, result[1], carry, left[1], right[1], carry, ZERO)

    return expand


def _scalar_carry(name: str, takes_carry: bool) -> Meaning:
    def expand(out: Expander, operands: list[Operand]) -> None:
        if takes_carry:
            out.emit("S_CMP_LG_U64" if operands[4].width == 2 else "S_CMP_LG_U32", operands[4], ZERO)
        out.emit(name, operands[0], operands[2], operands[3])
        out.emit_mask("S_CSELECT", operands[1], ALL_ONES, ZERO)

    return expand


def _select_pair(out: Expander, operands: list[Operand]) -> None:
    for result, otherwise, chosen in zip(*map(_halves, operands[:3]), strict=True):
        out.emit("V_CNDMASK_B32_e64", result, ZERO, otherwise, ZERO, chosen, operands[3])


def _move_pair_across_lanes(out: Expander, operands: list[Operand]) -> None:
    for words in zip(*map(_halves, operands[:3]), strict=True):
        out.emit("V_MOV_B32_dpp", *words, *operands[3:7])


def _indexed_move(out: Expander, operands: list[Operand]) -> None:
    """A virtual register has no number to add to, so each word is tested in turn."""
    assert out.origin is not None
    result = operands[0]
    whole = operands[1]
    index = operands[out.origin.opcode.indices["idx"]]
    chosen = out.temporary(out.target.mask_class)
    is_write = "val" in out.origin.opcode.indices
    value = out.temporary(registers.vgpr_class(1))
    out.emit(MOVE, value, operands[2] if is_write else GARBAGE)
    for position in range(whole.width):
        own = _word(whole, position)
        out.emit("V_CMP_EQ_U32_e64", chosen, index, immediate(position))
        if is_write:
            out.emit("V_CNDMASK_B32_e64", _word(result, position), ZERO, own, ZERO, value, chosen)
        else:
            out.emit("V_CNDMASK_B32_e64", value, ZERO, value, ZERO, own, chosen)
    if not is_write:
        out.emit(MOVE, result, value)


def _word(operand: Operand, position: int) -> Operand:
    if operand.register.is_virtual:
        return operand if operand.width == 1 else _part(operand, sub_register(position))
    return registers.physical(operand.register.number + position).use()


_MOVES: Final = "V_MOV_B64_PSEUDO S_MOV_B64_IMM_PSEUDO AV_MOV_B32_IMM_PSEUDO AV_MOV_B64_IMM_PSEUDO EXIT_STRICT_WWM"

_MEANINGS: Final[dict[str, Meaning]] = {
    **dict.fromkeys(("COPY", "S_INVERSE_BALLOT_U32", "S_INVERSE_BALLOT_U64", *_MOVES.split()), _copy),
    "IMPLICIT_DEF": lambda out, operands: out.copy(operands[0], GARBAGE),
    "REG_SEQUENCE": _sequence,
    "INSERT_SUBREG": _insert,
    "SUBREG_TO_REG": _insert,
    "EXTRACT_SUBREG": lambda out, operands: out.copy(operands[0], _part(operands[1], operands[2].sub)),
    "INLINEASM": _inline_assembly,
    "WWM_COPY": lambda out, operands: out.emit(MOVE_WAVE, *operands[:2]),
    "SI_INIT_M0": lambda out, operands: out.copy(registers.M0.use(), operands[0]),
    "GET_GROUPSTATICSIZE": lambda out, operands: out.copy(operands[0], immediate(info_of(out.function).lds_size)),
    "SI_PC_ADD_REL_OFFSET": _address,
    "SI_SPILL_S32_TO_VGPR": _same_as("V_WRITELANE_B32", 4),
    "SI_RESTORE_S32_FROM_VGPR": _same_as("V_READLANE_B32", 3),
    "SI_CALL": _same_as("S_SWAPPC_B64", 2),
    "SI_CALL_ISEL": lambda out, operands: out.emit("S_SWAPPC_B64", RETURN_ADDRESS.use(), operands[0]),
    **dict.fromkeys(("SI_TCRETURN", "SI_TCRETURN_GFX"), _tail_call),
    "SI_RETURN": _return,
    "SI_WATERFALL_LOOP": _same_as("S_CBRANCH_EXECNZ", 1),
    **dict.fromkeys(("ADJCALLSTACKUP", "ADJCALLSTACKDOWN", "SI_BR_UNDEF", "S_WAITCNT_lds_direct"), _nothing),
    **dict.fromkeys(("ENDPGM_TRAP", "SIMULATED_TRAP"), lambda out, operands: out.emit("S_TRAP", _TRAP)),
    "S_ADD_U64_PSEUDO": _scalar_pair("S_ADD_U32", "S_ADDC_U32"),
    "S_SUB_U64_PSEUDO": _scalar_pair("S_SUB_U32", "S_SUBB_U32"),
    **dict.fromkeys(("S_MUL_U64_U32_PSEUDO", "S_MUL_I64_I32_PSEUDO"), _same_as("S_MUL_U64", 3)),
    "V_MOV_B64_DPP_PSEUDO": _move_pair_across_lanes,
    "V_ADD_U64_PSEUDO": _vector_pair("V_ADD_CO_U32_e64", "V_ADDC_U32_e64"),
    "V_SUB_U64_PSEUDO": _vector_pair("V_SUB_CO_U32_e64", "V_SUBB_U32_e64"),
    "S_UADDO_PSEUDO": _scalar_carry("S_ADD_U32", takes_carry=False),
    "S_USUBO_PSEUDO": _scalar_carry("S_SUB_U32", takes_carry=False),
    "S_ADD_CO_PSEUDO": _scalar_carry("S_ADDC_U32", takes_carry=True),
    "S_SUB_CO_PSEUDO": _scalar_carry("S_SUBB_U32", takes_carry=True),
    "V_CNDMASK_B64_PSEUDO": _select_pair,
    **dict.fromkeys(("V_MOV_B32_indirect_read", "V_MOV_B32_indirect_write"), _same_as("V_MOV_B32_e32", 2)),
    **{
        f"V_INDIRECT_REG_{verb}_GPR_IDX_B32_V{width}": _indexed_move
        for verb in ("READ", "WRITE")
        for width in registers.WIDTHS
    },
}
