"""The rule of `si-fuse-operations` that finds dot products of bytes in a sum.

    %s + byte0(%a) * byte0(%b) + ... + byte3(%a) * byte3(%b)    =>    V_DOT4_I32_I8 %a, %b, %s

The terms may stand anywhere in a tree of additions whose inner results nothing else reads. Each tree is searched once.
"""

from typing import Final

from lanemask.amdgpu.isa.opcodes import GcnOpcode, Modifier, sources_of
from lanemask.amdgpu.isa.registers import Bank
from lanemask.amdgpu.isa.table import opcode
from lanemask.amdgpu.operands import is_legal
from lanemask.amdgpu.passes.peephole import plain_operation, replace_sources
from lanemask.amdgpu.target import Subtarget, subtarget_of
from lanemask.mir.model import Function, Instruction, Operand, Register, Role, immediate

_SIGNED_PRODUCT: Final = "V_MUL_I32_I24"
BYTE_PRODUCTS: Final = (_SIGNED_PRODUCT, "V_MUL_U32_U24")
_ADD: Final = opcode("V_ADD_U32_e64")
_BYTES: Final = 4  # in a word


class _Way:
    """How an operation extracts a field, and so what its sources are."""

    FIELD: Final = 0  # the word, the first bit, the width
    PACKED_FIELD: Final = 1  # the word, and the width above the first bit
    SHIFT: Final = 2  # the word, the amount
    REVERSED_SHIFT: Final = 3
    MASK: Final = 4  # the word and the mask, in either order
    LOW_BYTE: Final = 5  # the word


# The way, and whether it extends the sign.
_EXTRACTIONS: Final = {
    "V_BFE_I32": (_Way.FIELD, True),
    "V_BFE_U32": (_Way.FIELD, False),
    "S_BFE_I32": (_Way.PACKED_FIELD, True),
    "S_BFE_U32": (_Way.PACKED_FIELD, False),
    "S_ASHR_I32": (_Way.SHIFT, True),
    "S_LSHR_B32": (_Way.SHIFT, False),
    "V_ASHRREV_I32": (_Way.REVERSED_SHIFT, True),
    "V_LSHRREV_B32": (_Way.REVERSED_SHIFT, False),
    "V_AND_B32": (_Way.MASK, False),
    "S_AND_B32": (_Way.MASK, False),
    "S_SEXT_I32_I8": (_Way.LOW_BYTE, True),
}


class _Byte:
    def __init__(self, word: Operand, position: int, is_signed: bool) -> None:
        self.word = word
        self.position = position
        self.is_signed = is_signed


class _Dot:
    def __init__(self, form: GcnOpcode, left: Operand, right: Operand) -> None:
        self.form = form
        self.left = left
        self.right = right
        self.terms: dict[int, Operand] = {}  # by position


_Dots = dict[tuple[Register, int, Register, int, bool], _Dot]  # by the two words, and whether their bytes are signed


def fuse_dot_products(product: Instruction, searched: set[Instruction]) -> None:
    """In the sum that `product` is a term of. `searched` gathers the additions that need no other look."""
    if _byte(product, sources_of(product)[0]) is None or not plain_operation(product, product):
        return
    root = product
    while root.result.use_count == 1 and plain_operation(product, root.result.users()[0]) == _ADD.base:
        root = root.result.users()[0]
        if root in searched:
            return
    terms = [] if root is product else sources_of(root)
    dots: _Dots = {}
    others: list[Operand] = []
    for term in terms:
        producer = term.register.definition
        base = plain_operation(root, producer) if term.register.use_count == 1 else ""
        if producer is not None and base == _ADD.base:
            searched.add(producer)
            terms += sources_of(producer)
        elif producer is None or base not in BYTE_PRODUCTS or not _note(dots, producer, term):
            others.append(term)
    searched.add(root)
    whole = [dot for dot in dots.values() if len(dot.terms) == _BYTES]
    others += [term for dot in dots.values() if len(dot.terms) < _BYTES for term in dot.terms.values()]
    if whole:
        _rebuild(root, whole, others)


def _note(dots: _Dots, product: Instruction, term: Operand) -> bool:
    """Whether the term has become a part of a dot product."""
    first, second = sources_of(product)
    left, right = _byte(product, first), _byte(product, second)
    if left is None or right is None or left.position != right.position or left.is_signed != right.is_signed:
        return False
    if left.is_signed and plain_operation(product, product) != _SIGNED_PRODUCT:
        return False
    if (left.word.register.number, left.word.sub) > (right.word.register.number, right.word.sub):
        left, right = right, left
    form = _form(subtarget_of(product.block.function), left.is_signed)
    if form is None:
        return False
    key = (left.word.register, left.word.sub, right.word.register, right.word.sub, left.is_signed)
    return dots.setdefault(key, _Dot(form, left.word, right.word)).terms.setdefault(left.position, term) is term


def _rebuild(root: Instruction, dots: list[_Dot], others: list[Operand]) -> None:
    """The other terms are added up first, and each dot product adds to the sum so far."""
    function = root.block.function
    total = others[0] if others else immediate(0)
    steps: list[Instruction] = []
    for term in others[1:]:
        steps.append(_step(function, root, _ADD, [term, total]))
        total = steps[-1].result.use()
    for dot in dots:
        steps.append(_step(function, root, dot.form, [dot.left, dot.right, total]))
        total = steps[-1].result.use()
    forms = [_ADD] * len(others[1:]) + [dot.form for dot in dots]
    if not all(is_legal(subtarget_of(function), forms[index], step.operands) for index, step in enumerate(steps)):
        return
    for step in steps[:-1]:
        root.block.insert(step, root).flags = 0
        for operand in step.operands:
            operand.register.clear_kill_flags()
    root.flags = 0
    replace_sources(root, forms[-1], [root.operands[0], *steps[-1].operands[1:]])


def _step(function: Function, root: Instruction, form: GcnOpcode, sources: list[Operand]) -> Instruction:
    """An addition or a dot product into a new register, in no block."""
    result = function.new_register(root.result.register_class)
    operands = [result.operand(Role.DEF)] + [immediate(0)] * (len(form.slots) - 1)
    signs = Modifier.NEG if form.base == "V_DOT4_I32_IU8" else 0  # there it says that a factor is signed
    for number, source in enumerate(sources):
        index = form.sources[number]
        operands[index] = source
        if form is not _ADD:
            operands[form.gcn_slots[index].modifiers] = immediate(Modifier.OP_SEL_HIGH | (signs if number < 2 else 0))
    return root.derive(form, operands + function.target.implicit_operands(form))


def _form(target: Subtarget, is_signed: bool) -> GcnOpcode | None:
    if not is_signed:
        return target.own_opcode("V_DOT4_U32_U8")
    return target.own_opcode("V_DOT4_I32_IU8") or target.own_opcode("V_DOT4_I32_I8")


def _byte(user: Instruction, value: Operand) -> _Byte | None:
    """The byte of a word that `value` is the extension of."""
    producer = value.register.definition
    base = "" if value.sub else plain_operation(user, producer)
    if producer is None or base not in _EXTRACTIONS:
        return None
    way, is_signed = _EXTRACTIONS[base]
    sources = sources_of(producer)
    if way == _Way.REVERSED_SHIFT or (way == _Way.MASK and sources[0].is_immediate):
        sources.reverse()
    word, numbers = sources[0], [source.value for source in sources[1:] if source.is_immediate]
    if not word.is_register or word.register.register_class.bank == Bank.AGPR or len(numbers) < len(sources) - 1:
        return None
    start, width = _field(way, numbers)
    return _Byte(word, start // 8, is_signed) if width == 8 and start in (0, 8, 16, 24) else None


def _field(way: int, numbers: list[int]) -> tuple[int, int]:
    """The first bit and the width, from the constant sources. A mask counts only if it is the low byte's."""
    if way == _Way.FIELD:
        return numbers[0], numbers[1]
    if way == _Way.PACKED_FIELD:
        return numbers[0] & 0xFFFF, numbers[0] >> 16
    if way == _Way.SHIFT or way == _Way.REVERSED_SHIFT:
        return numbers[0], 32 - numbers[0]
    return 0, 8 if way == _Way.LOW_BYTE or numbers[0] == 0xFF else 0
