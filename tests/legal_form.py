"""An independent statement of the form that legalisation leaves."""

from lanemask.ir import types
from lanemask.ir.constants import Constant, Expression
from lanemask.ir.model import Alias
from lanemask.ir.opcodes import OPCODE_NAMES, Op

SCALARS = {"i1", "i8", "i16", "i32", "i64", "half", "bfloat", "float", "double", "void"}
GONE = ("llvm.mem", "llvm.assume", "llvm.lifetime", "llvm.dbg", "llvm.vector.", "llvm.masked.", "llvm.expect")
ALWAYS_TAKEN = "add sub mul and or xor shl lshr ashr icmp select phi freeze trunc zext sext bitcast addrspacecast br"


def is_scalar(type):
    return type.text in SCALARS or type.is_pointer


def is_container(type):
    return type.is_vector and type.count > 1 and is_scalar(type.element) and type.element is not types.I1


def violations(function, rules):
    """A line for each rule that an instruction breaks."""
    graph = function.graph()
    found = [] if len(graph.order) == len(function.blocks) else [f"@{function.name} has an unreachable block"]
    for instruction in function.instructions():
        fault = _fault(instruction, rules, function.module)
        if fault:
            operands = ", ".join(operand.type.text for operand in instruction.operands)
            name = instruction.intrinsic or OPCODE_NAMES[instruction.opcode]
            found.append(f"@{function.name}: {name}({operands}) -> {instruction.type}: {fault}")
    return found


def _fault(instruction, rules, module):
    opcode, operands = instruction.opcode, instruction.operands
    involved = [instruction.type] + [operand.type for operand in operands]
    if any(isinstance(operand, Expression | Alias) or getattr(operand, "is_erased", False) for operand in operands):
        return "an operand is an expression, an alias or in no block"
    if opcode in (Op.SWITCH, Op.SHUFFLEVECTOR) or instruction.intrinsic.startswith(GONE):
        return "it should be gone"
    if opcode in (Op.LOAD, Op.STORE):
        return _access_fault(instruction, module)
    if opcode in (Op.ATOMICRMW, Op.CMPXCHG):
        return not rules.keeps_atomic(instruction) and "the rules do not keep it"
    if opcode == Op.GEP:
        in_bytes = instruction.subject_type is types.I8 and len(operands) == 2 and instruction.type.is_pointer
        bits = module.layout.bits(instruction.type)
        return not (in_bytes and operands[1].type.bits == (bits if bits <= 64 else 32)) and "it is not a byte offset"
    if opcode in (Op.PTRTOINT, Op.INTTOPTR):
        return module.layout.bits(involved[0]) != module.layout.bits(involved[1]) and "it changes the width"
    if opcode in (Op.EXTRACTELEMENT, Op.INSERTELEMENT):
        return not (isinstance(operands[-1], Constant) or rules.keeps_index(instruction)) and "its index is variable"
    if opcode in (Op.EXTRACTVALUE, Op.INSERTVALUE):
        return len(instruction.indices) != 1 and "it has several indices"
    if opcode == Op.CALL and _is_arithmetic(instruction.intrinsic):
        return _operation_fault(instruction, involved[1:], rules)
    if opcode in (Op.CALL, Op.RET, Op.ALLOCA, Op.FENCE, Op.UNREACHABLE, Op.VA_ARG):
        return ""
    if opcode in (Op.ZEXT, Op.TRUNC, Op.BITCAST) and _is_at_a_boundary(instruction):
        return ""
    if opcode == Op.BITCAST:
        return not all(is_scalar(type) or is_container(type) for type in involved) and "a type is not legal"
    return _operation_fault(instruction, involved, rules)


def _is_arithmetic(intrinsic):
    others = ("amdgcn", "nvvm", "trap", "debugtrap", "stack", "read", "va_", "returnaddress", "frameaddress")
    return intrinsic and not intrinsic.removeprefix("llvm.").startswith(others)


def _operation_fault(instruction, involved, rules):
    if instruction.type.is_vector:
        is_piece = is_container(instruction.type) and rules.piece_length(instruction) == instruction.type.count
        return not is_piece and "the rules keep no such piece"
    if not all(is_scalar(type) for type in involved):
        return "a type is not legal"
    is_taken = OPCODE_NAMES[instruction.opcode] in ALWAYS_TAKEN.split() or rules.keeps(instruction)
    return not is_taken and "the rules do not keep it"


def _access_fault(access, module):
    type = access.access_type
    if type is types.I1 or not (is_scalar(type) or is_container(type)):
        return "its type is not legal"
    size, space = module.layout.store_size(type), access.pointer.type.address_space
    allowed = module.target.access_bytes(space, size, access.align, access.opcode == Op.STORE)
    return allowed != size and not access.ordering and "the target has no such access"


def _is_at_a_boundary(cast):
    """It takes apart an odd integer that a signature brought in, or builds one on its way out."""
    casts = (Op.ZEXT, Op.TRUNC, Op.BITCAST)
    source = cast.operands[0]
    reads = getattr(source, "opcode", Op.CALL) in (Op.CALL, Op.EXTRACTVALUE, Op.EXTRACTELEMENT, Op.PTRTOINT, *casts)
    builds = all(
        u.opcode in (Op.CALL, Op.RET, Op.INSERTVALUE, Op.INSERTELEMENT, Op.INTTOPTR, *casts) for u in cast.users()
    )
    return (reads or is_scalar(source.type) or is_container(source.type)) and (
        builds or is_scalar(cast.type) or is_container(cast.type)
    )
