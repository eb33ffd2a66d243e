"""The rule of `si-fuse-operations` that finds dot products of bytes in a sum.

    %s + byte0(%a) * byte0(%b) + ... + byte3(%a) * byte3(%b)    =>    V_DOT4_I32_I8 %a, %b, %s

The terms may stand anywhere in a tree of additions whose inner results nothing else reads. Each tree is searched once.
"""

from typing import Final

from lanemask.amdgpu.isa.opcodes import GcnOpcode, Modifier
from lanemask.amdgpu.isa.registers import Bank
from lanemask.amdgpu.operands import is_legal
from lanemask.amdgpu.passes.peephole import is_unmodified, replace_sources
from lanemask.amdgpu.target import Subtarget, subtarget_of
from lanemask.mir.model import Instruction, Operand, Register, Role, immediate

BYTE_PRODUCTS: Final = ("V_MUL_I32_I24", "V_MUL_U32_U24")
_ADD: Final = "V_ADD_U32"
_SIGNED: Final = ("V_BFE_I32", "V_ASHRREV_I32", "S_BFE_I32", "S_ASHR_I32", "S_SEXT_I32_I8")
_UNSIGNED: Final = ("V_BFE_U32", "V_LSHRREV_B32", "V_AND_B32", "S_BFE_U32", "S_LSHR_B32", "S_AND_B32")


class _Byte:
    def __init__(self, word: Operand, position: int, is_signed: bool) -> None:
        self.word = word
        self.position = position
        self.is_signed = is_signed


class _Dot:
    def __init__(self, left: _Byte, right: _Byte) -> None:
        self.left = left
        self.right = right
        self.terms: dict[int, Operand] = {}  # by position


def fuse_dot_products(product: Instruction, searched: set[Instruction]) -> None:
    """In the sum that `product` is a term of. `searched` gathers the additions that need no other look."""
    if _byte(product, _sources(product)[0]) is None or not _base(product, product):
        return
    root = product
    while root.result.use_count == 1 and _base(product, root.result.users()[0]) == _ADD:
        root = root.result.users()[0]
        if root in searched:
            return
    terms = [] if root is product else _sources(root)
    dots: dict[tuple[Register, int, Register, int, bool], _Dot] = {}
    others: list[Operand] = []
    for term in terms:
        producer = term.register.definition
        base = _base(root, producer) if term.register.use_count == 1 else ""
        if producer is not None and base == _ADD:
            searched.add(producer)
            terms += _sources(producer)
        elif producer is None or base not in BYTE_PRODUCTS or not _note(dots, producer, term):
            others.append(term)
    searched.add(root)
    whole = [dot for dot in dots.values() if len(dot.terms) == 4]
    others += [term for dot in dots.values() if len(dot.terms) < 4 for term in dot.terms.values()]
    if whole:
        _rebuild(root, whole, others)


def _note(dots: dict[tuple[Register, int, Register, int, bool], _Dot], product: Instruction, term: Operand) -> bool:
    first, second = _sources(product)
    left, right = _byte(product, first), _byte(product, second)
    if left is None or right is None or left.position != right.position or left.is_signed != right.is_signed:
        return False
    if left.is_signed and _base(product, product) != BYTE_PRODUCTS[0]:
        return False
    if (left.word.register.number, left.word.sub) > (right.word.register.number, right.word.sub):
        left, right = right, left
    if _form(subtarget_of(product.block.function), left.is_signed) is None:
        return False
    key = (left.word.register, left.word.sub, right.word.register, right.word.sub, left.is_signed)
    return dots.setdefault(key, _Dot(left, right)).terms.setdefault(left.position, term) is term


def _rebuild(root: Instruction, dots: list[_Dot], others: list[Operand]) -> None:
    """The other terms are added up first, and each dot product adds to the sum so far."""
    function, add = root.block.function, root.opcode
    target = subtarget_of(function)
    assert isinstance(add, GcnOpcode)
    total = others[0] if others else immediate(0)
    steps: list[tuple[GcnOpcode, list[Operand]]] = []
    for index in range(1, len(others) + len(dots) + (0 if others else 1)):
        result = function.new_register(root.result.register_class)
        if index < len(others):
            form, operands = add, [result.operand(Role.DEF), others[index], total, immediate(0)]
        else:
            form, operands = _dot_product(target, dots[index - max(len(others), 1)], result, total)
        steps.append((form, operands + target.implicit_operands(form)))
        total = result.use()
    if not all(is_legal(target, form, operands) for form, operands in steps):
        return
    for form, operands in steps[:-1]:
        root.block.insert(root.derive(form, operands), root).flags = 0
        for operand in operands:
            operand.register.clear_kill_flags()
    form, operands = steps[-1]
    root.flags = 0
    replace_sources(root, form, [root.operands[0], *operands[1:]])


def _form(target: Subtarget, is_signed: bool) -> GcnOpcode | None:
    if not is_signed:
        return target.own_opcode("V_DOT4_U32_U8")
    return target.own_opcode("V_DOT4_I32_IU8") or target.own_opcode("V_DOT4_I32_I8")


def _dot_product(target: Subtarget, dot: _Dot, result: Register, total: Operand) -> tuple[GcnOpcode, list[Operand]]:
    form = _form(target, dot.left.is_signed)
    assert form is not None
    operands = [result.operand(Role.DEF)] + [immediate(0)] * (len(form.slots) - 1)
    signs = Modifier.NEG if form.base == "V_DOT4_I32_IU8" else 0  # there it says that a factor is signed
    for number, source in enumerate([dot.left.word, dot.right.word, total]):
        index = form.sources[number]
        operands[index] = source
        operands[form.gcn_slots[index].modifiers] = immediate(Modifier.OP_SEL_HIGH | (signs if number < 2 else 0))
    return form, operands


def _byte(user: Instruction, value: Operand) -> _Byte | None:
    """The byte of a word that `value` is the extension of."""
    producer = value.register.definition
    base = _base(user, producer) if not value.sub else ""
    if producer is None or (base not in _SIGNED and base not in _UNSIGNED):
        return None
    sources = _sources(producer)
    words = [source for source in sources if source.is_register]
    numbers = [source.value for source in sources if source.is_immediate]
    if len(words) != 1 or len(numbers) != len(sources) - 1:
        return None
    if "AND" not in base and sources[1 if "REV" in base else 0] is not words[0]:
        return None
    if "BFE" in base:
        start, width = (numbers[0], numbers[1]) if base[0] == "V" else (numbers[0] & 0xFFFF, numbers[0] >> 16)
    elif "SH" in base:
        start, width = numbers[0], 32 - numbers[0]
    else:
        start, width = 0, 8 if numbers in ([], [0xFF]) else 0
    if width != 8 or start not in (0, 8, 16, 24) or words[0].register.register_class.bank == Bank.AGPR:
        return None
    return _Byte(words[0], start // 8, base in _SIGNED)


def _base(user: Instruction, producer: Instruction | None) -> str:
    """Of an unmodified operation in the user's block; else ""."""
    operation = None if producer is None or producer.block is not user.block else producer.opcode
    if producer is None or not isinstance(operation, GcnOpcode):
        return ""
    return operation.base if is_unmodified(producer, operation) else ""


def _sources(instruction: Instruction) -> list[Operand]:
    operation = instruction.opcode
    assert isinstance(operation, GcnOpcode)
    return [instruction.operands[index] for index in operation.sources]
