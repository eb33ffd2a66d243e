"""One AMD processor with its features: what passes may ask about the machine."""

from typing import Final

from lanemask.amdgpu.convention import STACK_POINTER
from lanemask.amdgpu.function_info import GcnFunctionInfo
from lanemask.amdgpu.isa import registers
from lanemask.amdgpu.isa.constants import INVERSE_TWO_PI, LITERAL, constant_number, literal_word
from lanemask.amdgpu.isa.opcodes import Extension, Fact, Format, GcnOpcode, GcnSlot, Unit, ValueType
from lanemask.amdgpu.isa.processors import PROCESSORS, SWITCHES, Feature, Processor, target_id
from lanemask.amdgpu.isa.registers import Bank
from lanemask.amdgpu.isa.table import find_opcode, opcode
from lanemask.core.errors import Error
from lanemask.ir import model as ir
from lanemask.ir.target import Options, Space
from lanemask.mir.fields import Fields
from lanemask.mir.model import Function, FunctionInfo, Instruction, MachineTarget, Operand, Register
from lanemask.mir.opcodes import LANE_MASK_WIDTH, Opcode, Slot
from lanemask.mir.registers import RegisterClass

HSA_TRIPLE: Final = "amdgcn-amd-amdhsa"
DATA_LAYOUT: Final = (
    "e-m:e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128:128:48"
    "-p9:192:256:256:32-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-v2048:2048"
    "-n32:64-S32-A5-G1-ni:7:8:9"
)
REGION: Final = 2  # the address space of the global data share
_NO_OPERANDS: Final[list[Operand]] = []
_GLOBAL_OFFSET_BITS: Final = {9: 13, 10: 12, 11: 13, 12: 24}  # signed
# How LLVM's MIR renames an operation on the processors that encode it differently. The first that fits is taken.
_RESPELLINGS: Final = (
    ("32_e64", "32_gfx11_e64"),
    ("", ""),
    ("_opsel_e", "_fake16_e"),
    ("_e32", "_fake16_e32"),
    ("_e64", "_fake16_e64"),
    ("_e64", "_pseudo_e64"),
    ("_F64", "_NUM_F64"),
    ("DS_CMPST", "DS_CMPSTORE"),
    *[(mode, "_VBUFFER" + mode) for mode in ("_OFFSET", "_OFFEN", "_IDXEN", "_BOTHEN")],
)
_FORMS: Final[dict[str, list[GcnOpcode]]] = {}  # the opcodes that each name's respellings lead to


class Subtarget(MachineTarget):
    def __init__(self, triple: str, processor: str, features: str = "", options: Options | None = None) -> None:
        super().__init__(triple, processor, options)
        self.data_layout = DATA_LAYOUT
        self.register_bits = 32
        self.constants_are_global = True
        self.variadic_align = 4
        self.indexed_cell_limit = 8
        self.is_hsa = "amdhsa" in triple
        self.is_pal = "amdpal" in triple
        row = PROCESSORS.get(processor or ("generic-hsa" if self.is_hsa else "generic"))
        if row is None:
            raise Error(f"unknown AMDGPU processor '{processor}'")
        self.chip = row
        self.generation = row.generation
        self.column = max(row.generation - 9, 0)  # of the instruction table, whose first also serves older processors
        self.features = _switched_features(row, features, self.is_hsa)
        self.target_id = target_id(row, features)
        self.wave_size = 32 if Feature.WAVE32 in self.features else 64
        self.mask_width = self.wave_size // 32
        self.mask_class = registers.sgpr_class(self.mask_width)
        self.exec = registers.EXEC_LO if self.wave_size == 32 else registers.EXEC
        self.vcc = registers.VCC_LO if self.wave_size == 32 else registers.VCC
        self.null = registers.NULL if self.wave_size == 32 else registers.NULL_64
        self.lds_limit = 1 << 15 if row.generation == 6 else 1 << 16  # bytes for one workgroup
        self._named_classes: dict[str, RegisterClass] = {}
        self._has_vop3_literal = Feature.VOP3_LITERAL in self.features
        self._has_inverse_two_pi = Feature.INVERSE_TWO_PI in self.features
        self._tuple_alignment = 2 if Feature.ALIGNED_TUPLES in self.features else 1

    def has(self, feature: str) -> bool:
        return feature in self.features

    def find_opcode(self, name: str) -> Opcode | None:
        known = find_opcode(name)
        if known is not None:
            return known
        from lanemask.amdgpu.isa.opaque import find_opaque_opcode  # its list is long, and seldom needed

        return find_opaque_opcode(name)

    def find_register(self, name: str) -> Register | None:
        return registers.find_register(name)

    def find_register_class(self, name: str) -> RegisterClass | None:
        found = self._named_classes.get(name) or registers.find_register_class(name)
        if found is not None:
            self._named_classes[name] = found
        return found

    def find_immediate(self, text: str) -> int | None:
        from lanemask.amdgpu.isa.delays import spelled_delay

        return spelled_delay(text)

    def new_function_info(self) -> FunctionInfo:
        return GcnFunctionInfo()

    def implicit_operands(self, opcode: Opcode) -> list[Operand]:
        if not isinstance(opcode, GcnOpcode):
            return _NO_OPERANDS
        return opcode.implicit_wave32 if self.wave_size == 32 else opcode.implicit_wave64

    def jump_opcode(self) -> Opcode:
        return opcode("S_BRANCH")

    def is_ambient(self, register: Register) -> bool:
        return register is registers.EXEC or register is registers.MODE

    def is_reserved(self, register: Register) -> bool:
        first = register.number
        is_special = registers.M0.number <= first < registers.SRC_SHARED_BASE.number
        return is_special or first <= STACK_POINTER.number < first + register.width

    def is_shared_by_lanes(self, register: Register) -> bool:
        return register.register_class.bank & (Bank.SGPR | Bank.SPECIAL) != 0

    # These four serve only MIR text and the verifier, which a compilation should not have to import.

    def read_function_info(self, function: Function, fields: Fields) -> None:
        from lanemask.amdgpu.function_info_fields import read_function_info

        read_function_info(function, fields)

    def function_info_fields(self, function: Function) -> dict[str, object]:
        from lanemask.amdgpu.function_info_fields import function_info_fields

        return function_info_fields(function)

    def broken_rule(self, instruction: Instruction) -> str:
        from lanemask.amdgpu.verifier import broken_rule

        return broken_rule(instruction)

    def is_always_live(self, function: Function, register: Register) -> bool:
        from lanemask.amdgpu.verifier import is_always_live

        return is_always_live(function, register)

    def mask_opcode(self, stem: str, suffix: str = "") -> GcnOpcode:
        """The operation on a whole lane mask: `mask_opcode("S_XOR", "_term")` is S_XOR_B32_term or S_XOR_B64_term."""
        return opcode(stem + ("_B32" if self.wave_size == 32 else "_B64") + suffix)

    def own_opcode(self, name: str) -> GcnOpcode | None:
        """This processor's form of what gfx1030 calls `name`, if it has one: V_ADD_F16_fake16_e64 on gfx11, say."""
        forms = _FORMS.get(name)
        if forms is None:
            found = [find_opcode(name.replace(old, new)) for old, new in _RESPELLINGS if old in name]
            forms = _FORMS[name] = [form for form in found if form is not None]
        for form in forms:
            if self.supports(form):
                return form
        return None

    def opcode(self, name: str) -> GcnOpcode:
        """`own_opcode`, or else the opcode of that very name."""
        return self.own_opcode(name) or opcode(name)

    def has_opcode(self, name: str) -> bool:
        return self.own_opcode(name) is not None

    def vector_class(self, width: int) -> RegisterClass:
        """The class of VGPRs that every vector slot of this width accepts."""
        return registers.vgpr_class(width, self._tuple_alignment)

    def slot_width(self, slot: Slot) -> int:
        return self.mask_width if slot.width == LANE_MASK_WIDTH else slot.width

    def supports(self, opcode: GcnOpcode) -> bool:
        is_listed = opcode.format == Format.PSEUDO or opcode.numbers[self.column] >= 0
        return is_listed and (not opcode.feature or opcode.feature in self.features)

    def constant_bus_limit(self, opcode: GcnOpcode) -> int:
        """How many different SGPRs and literals a vector instruction may read, an implicit `vcc` included."""
        return 1 if self.generation < 10 or opcode.has(Fact.ONE_SCALAR_SOURCE) else 2

    def selects_halves(self, opcode: GcnOpcode) -> bool:
        """Whether `op_sel` may choose the halves of a packed operation's sources."""
        return not (opcode.has(Fact.DOT_PRODUCT) and Feature.GFX940_INSTRUCTIONS in self.features)

    def is_inline_constant(self, value: int, type: int) -> bool:
        """Whether an operand of this `ValueType` holds `value` at no cost."""
        if type == ValueType.MASK:
            type = ValueType.I32 if self.wave_size == 32 else ValueType.I64
        number = constant_number(value, type)
        return number != LITERAL and (number != INVERSE_TWO_PI or self._has_inverse_two_pi)

    def allows_literal(self, opcode: GcnOpcode, slot: GcnSlot) -> bool:
        """Whether the slot may hold the instruction's one literal: a constant, a frame index or a symbol."""
        return slot.takes_literal and (self._has_vop3_literal or not Format.VOP3 <= opcode.format <= Format.VOP3P)

    def allows_immediate(self, opcode: GcnOpcode, slot: GcnSlot, value: int) -> bool:
        """Whether a source that accepts immediates can hold this one, whatever the other operands are."""
        if self.is_inline_constant(value, slot.type):
            return opcode.extension != Extension.SDWA  # the hardware allows one there, but LLVM's MIR does not
        if slot.type == ValueType.I64 and value >> 31:
            return False  # signed and unsigned operations would extend it differently
        return self.allows_literal(opcode, slot) and literal_word(value, slot.type) >= 0

    def offset_range(self, unit: int) -> tuple[int, int]:
        """The least and the greatest immediate offset, in bytes, for a memory `Unit`."""
        generation = self.generation
        if unit == Unit.DS:
            return 0, 0xFFFF
        if unit == Unit.MUBUF:
            return 0, (1 << (23 if generation >= 12 else 12)) - 1
        if unit == Unit.SMEM:
            return 0, (1 << (23 if generation >= 12 else 20 if generation >= 8 else 10)) - 1
        if generation < 9:
            return 0, 0
        bound = 1 << _GLOBAL_OFFSET_BITS[generation] - 1
        return (0 if unit == Unit.FLAT and generation < 12 else -bound), bound - 1

    def fits_offset(self, unit: int, offset: int) -> bool:
        least, greatest = self.offset_range(unit)
        return least <= offset <= greatest

    def null_address(self, address_space: int) -> int:
        return 0xFFFFFFFF if address_space in (Space.SHARED, Space.PRIVATE, REGION) else 0

    def access_bytes(self, address_space: int, size: int, align: int, is_store: bool) -> int:
        """LDS counts a pair of aligned halves as one access: 8 bytes at align 4 (READ2_B32), 16 at 8 (READ2_B64)."""
        is_scratch_buffer = address_space == Space.PRIVATE and Feature.FLAT_SCRATCH not in self.features
        widest = 4 if is_scratch_buffer else 16
        if align < 4 and (Feature.UNALIGNED_ACCESS not in self.features or self.generation < 9):
            widest = align
        elif address_space == Space.SHARED:
            widest = 4 if align < 4 else min(2 * align, 16)
        size = min(size, widest)
        has_triple = self.generation > 6 and (address_space != Space.SHARED or align >= 16)
        return 12 if 12 <= size < 16 and has_triple else 1 << size.bit_length() - 1


def subtarget_of(function: Function) -> Subtarget:
    target = function.target
    assert isinstance(target, Subtarget)
    return target


def subtarget_of_ir(module: ir.Module) -> Subtarget:
    target = module.target
    assert isinstance(target, Subtarget)
    return target


def _switched_features(processor: Processor, switches: str, is_hsa: bool) -> set[str]:
    features = set(processor.features)
    if is_hsa:
        features.add(Feature.UNALIGNED_ACCESS)
    for switch in switches.replace(",", " ").split():
        name = switch[1:] if switch[0] in "+-" else switch
        if name not in SWITCHES:
            raise Error(f"unknown AMDGPU feature '{name}': there are {', '.join(SWITCHES)}")
        if switch[0] == "-":
            features.discard(name)
        else:
            features.add(name)
    if Feature.WAVE64 in features:
        features.discard(Feature.WAVE32)
    if Feature.WAVE32 in features and processor.machine > 0 and processor.generation < 10:
        raise Error(f"{processor.name} has no waves of 32 lanes")
    return features
