"""The small integers that name IR operations and their variants, with LLVM's spellings."""

from typing import Final


class Op:
    """Opcodes. Each comment gives the operands, then the other fields of `Instruction` that are used.

    Their order matters: each family that a function below tests for is one range.
    """

    RET: Final = 0  # [value] or []
    BR: Final = 1  # [] with targets [next], or [condition] with targets [if true, if false]
    SWITCH: Final = 2  # [value, case, ...] with targets [default, block, ...]
    UNREACHABLE: Final = 3
    ADD: Final = 4
    SUB: Final = 5
    MUL: Final = 6
    UDIV: Final = 7
    SDIV: Final = 8
    UREM: Final = 9
    SREM: Final = 10
    SHL: Final = 11
    LSHR: Final = 12
    ASHR: Final = 13
    AND: Final = 14
    OR: Final = 15
    XOR: Final = 16
    FADD: Final = 17
    FSUB: Final = 18
    FMUL: Final = 19
    FDIV: Final = 20
    FREM: Final = 21
    TRUNC: Final = 22
    ZEXT: Final = 23
    SEXT: Final = 24
    FPTRUNC: Final = 25
    FPEXT: Final = 26
    FPTOUI: Final = 27
    FPTOSI: Final = 28
    UITOFP: Final = 29
    SITOFP: Final = 30
    PTRTOINT: Final = 31
    INTTOPTR: Final = 32
    BITCAST: Final = 33
    ADDRSPACECAST: Final = 34
    FNEG: Final = 35
    FREEZE: Final = 36
    ICMP: Final = 37  # variant is a Predicate
    FCMP: Final = 38  # variant is a Predicate
    SELECT: Final = 39
    GEP: Final = 40  # [base, index, ...]; subject_type is the source element type
    EXTRACTELEMENT: Final = 41  # [vector, index]
    INSERTELEMENT: Final = 42  # [vector, element, index]
    SHUFFLEVECTOR: Final = 43  # [first, second]; indices is the mask, with -1 for poison
    EXTRACTVALUE: Final = 44  # [aggregate]; indices
    INSERTVALUE: Final = 45  # [aggregate, member]; indices
    PHI: Final = 46  # one operand for each block in targets
    ALLOCA: Final = 47  # [count]; subject_type, align
    LOAD: Final = 48  # [pointer]; align, ordering, scope
    STORE: Final = 49  # [value, pointer]; align, ordering, scope
    ATOMICRMW: Final = 50  # [pointer, value]; variant is an Rmw; align, ordering, scope
    CMPXCHG: Final = 51  # [pointer, expected, new]; variant is the Ordering on failure; align, ordering, scope
    FENCE: Final = 52  # ordering, scope
    CALL: Final = 53  # [argument, ..., callee]; subject_type is the function type; call
    VA_ARG: Final = 54  # [list]


OPCODE_NAMES: Final = (  # noqa: SIM905
    "ret br switch unreachable add sub mul udiv sdiv urem srem shl lshr ashr and or xor fadd fsub fmul fdiv frem "
    "trunc zext sext fptrunc fpext fptoui fptosi uitofp sitofp ptrtoint inttoptr bitcast addrspacecast fneg freeze "
    "icmp fcmp select getelementptr extractelement insertelement shufflevector extractvalue insertvalue phi "
    "alloca load store atomicrmw cmpxchg fence call va_arg"
).split()


def is_terminator(opcode: int) -> bool:
    return opcode <= Op.UNREACHABLE


def is_binary(opcode: int) -> bool:
    return Op.ADD <= opcode <= Op.FREM


def is_integer_binary(opcode: int) -> bool:
    return Op.ADD <= opcode <= Op.XOR


def is_division(opcode: int) -> bool:
    """Of integers, or its remainder."""
    return Op.UDIV <= opcode <= Op.SREM


def is_shift(opcode: int) -> bool:
    return Op.SHL <= opcode <= Op.ASHR


def is_bitwise(opcode: int) -> bool:
    return Op.AND <= opcode <= Op.XOR


def is_float_binary(opcode: int) -> bool:
    return Op.FADD <= opcode <= Op.FREM


def is_fusable(opcode: int) -> bool:
    """fadd, fsub and fmul."""
    return Op.FADD <= opcode <= Op.FMUL


def is_cast(opcode: int) -> bool:
    return Op.TRUNC <= opcode <= Op.ADDRSPACECAST


def is_resize(opcode: int) -> bool:
    """trunc, zext and sext."""
    return Op.TRUNC <= opcode <= Op.SEXT


def is_float_conversion(opcode: int) -> bool:
    """From or to a float, by its value."""
    return Op.FPTRUNC <= opcode <= Op.SITOFP


def is_computation(opcode: int) -> bool:
    """Whether the result depends on the operands alone."""
    return Op.ADD <= opcode <= Op.INSERTVALUE


def is_access(opcode: int) -> bool:
    """A load, a store, an atomicrmw or a cmpxchg."""
    return Op.LOAD <= opcode <= Op.CMPXCHG


def may_have_effects(opcode: int) -> bool:
    """Whether it is an access, a fence, a call or a `va_arg`."""
    return opcode >= Op.LOAD


def is_commutative(opcode: int) -> bool:
    return opcode in (Op.ADD, Op.MUL, Op.AND, Op.OR, Op.XOR, Op.FADD, Op.FMUL)


class Flag:
    """Bits of `Instruction.flags`."""

    NUW: Final = 1
    NSW: Final = 2
    EXACT: Final = 4
    DISJOINT: Final = 8
    NNEG: Final = 16
    SAMESIGN: Final = 32
    INBOUNDS: Final = 64
    NUSW: Final = 128
    REASSOC: Final = 1 << 8
    NNAN: Final = 1 << 9
    NINF: Final = 1 << 10
    NSZ: Final = 1 << 11
    ARCP: Final = 1 << 12
    CONTRACT: Final = 1 << 13
    AFN: Final = 1 << 14
    FAST: Final = 127 << 8
    VOLATILE: Final = 1 << 15
    WEAK: Final = 1 << 16


FLAG_NAMES: Final = {
    "inbounds": Flag.INBOUNDS | Flag.NUSW,
    "nusw": Flag.NUSW,
    "nuw": Flag.NUW,
    "nsw": Flag.NSW,
    "exact": Flag.EXACT,
    "disjoint": Flag.DISJOINT,
    "nneg": Flag.NNEG,
    "samesign": Flag.SAMESIGN,
    "fast": Flag.FAST,
    "reassoc": Flag.REASSOC,
    "nnan": Flag.NNAN,
    "ninf": Flag.NINF,
    "nsz": Flag.NSZ,
    "arcp": Flag.ARCP,
    "contract": Flag.CONTRACT,
    "afn": Flag.AFN,
    "weak": Flag.WEAK,
    "volatile": Flag.VOLATILE,
}


class Effect:
    """What an instruction may do besides computing its result, as bits."""

    READS: Final = 1
    WRITES: Final = 2
    ARGUMENT_MEMORY: Final = 4  # it reads or writes through its pointer operands
    OTHER_MEMORY: Final = 8  # or elsewhere. With neither bit, it touches only state that no pointer reaches
    MEMORY: Final = 15
    CONVERGENT: Final = 16
    TRAPS: Final = 32  # some operands make it undefined
    MAY_NOT_RETURN: Final = 64
    UNKNOWN: Final = 127


class Predicate:
    """A comparison is the set of outcomes for which it holds, so inverting or swapping one is bit arithmetic."""

    EQUAL: Final = 1
    GREATER: Final = 2
    LESS: Final = 4
    UNORDERED: Final = 8  # of fcmp
    SIGNED: Final = 16  # of icmp

    EQ: Final = 1
    NE: Final = 6
    UGT: Final = 2
    UGE: Final = 3
    ULT: Final = 4
    ULE: Final = 5
    SGT: Final = 18
    SGE: Final = 19
    SLT: Final = 20
    SLE: Final = 21

    FALSE: Final = 0
    OEQ: Final = 1
    OGT: Final = 2
    OGE: Final = 3
    OLT: Final = 4
    OLE: Final = 5
    ONE: Final = 6
    ORD: Final = 7
    UNO: Final = 8  # with one of the above, `ueq` to `une`
    TRUE: Final = 15


ICMP_NAMES: Final = {
    Predicate.EQ: "eq",
    Predicate.NE: "ne",
    Predicate.UGT: "ugt",
    Predicate.UGE: "uge",
    Predicate.ULT: "ult",
    Predicate.ULE: "ule",
    Predicate.SGT: "sgt",
    Predicate.SGE: "sge",
    Predicate.SLT: "slt",
    Predicate.SLE: "sle",
}
FCMP_NAMES: Final = "false oeq ogt oge olt ole one ord uno ueq ugt uge ult ule une true".split()  # noqa: SIM905


def inverted_predicate(opcode: int, predicate: int) -> int:
    outcomes = Predicate.LESS | Predicate.EQUAL | Predicate.GREATER
    return predicate ^ (outcomes | Predicate.UNORDERED if opcode == Op.FCMP else outcomes)


def swapped_predicate(predicate: int) -> int:
    """The predicate that gives the same result with the operands exchanged."""
    kept = predicate & ~(Predicate.LESS | Predicate.GREATER)
    return kept | (predicate & Predicate.GREATER) << 1 | (predicate & Predicate.LESS) >> 1


class Ordering:
    NONE: Final = 0
    UNORDERED: Final = 1
    MONOTONIC: Final = 2
    ACQUIRE: Final = 3
    RELEASE: Final = 4
    ACQ_REL: Final = 5
    SEQ_CST: Final = 6


ORDERING_NAMES: Final = ["", "unordered", "monotonic", "acquire", "release", "acq_rel", "seq_cst"]


def acquires(ordering: int) -> bool:
    return ordering == Ordering.ACQUIRE or ordering >= Ordering.ACQ_REL


def releases(ordering: int) -> bool:
    return ordering >= Ordering.RELEASE


class Rmw:
    XCHG: Final = 0
    ADD: Final = 1
    SUB: Final = 2
    AND: Final = 3
    NAND: Final = 4
    OR: Final = 5
    XOR: Final = 6
    MAX: Final = 7
    MIN: Final = 8
    UMAX: Final = 9
    UMIN: Final = 10
    FADD: Final = 11
    FSUB: Final = 12
    FMAX: Final = 13
    FMIN: Final = 14
    FMAXIMUM: Final = 15
    FMINIMUM: Final = 16
    UINC_WRAP: Final = 17
    UDEC_WRAP: Final = 18
    USUB_COND: Final = 19
    USUB_SAT: Final = 20


RMW_NAMES: Final = (  # noqa: SIM905
    "xchg add sub and nand or xor max min umax umin fadd fsub fmax fmin fmaximum fminimum "
    "uinc_wrap udec_wrap usub_cond usub_sat"
).split()
