"""`nvvm-upgrade-intrinsics`: rewrites the NVVM intrinsics that today's IR says in another way.

    call void @llvm.nvvm.barrier0()                    =>    call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
    call float @llvm.nvvm.atomic.load.add.f32(%p, %v)  =>    atomicrmw fadd ptr %p, float %v syncscope("device") ...

Older LLVMs and Numba write these, and libdevice has some. Only their calls are visited.
"""

from collections.abc import Callable
from typing import Final

from lanemask.ir import types
from lanemask.ir.builder import Builder, before
from lanemask.ir.constants import Constant, Undefined
from lanemask.ir.model import Function, Instruction, Metadata, Module, Value
from lanemask.ir.opcodes import Op, Ordering, Predicate, Rmw
from lanemask.ir.passes.kinds import ModulePass
from lanemask.ir.target import Space
from lanemask.ir.verifier import verify_function

Upgrade = Callable[[Builder, Instruction, str, list[Value]], Value]

_PREFIX: Final = "llvm.nvvm."
_RENAMED: Final = {
    "barrier.n": "barrier.cta.sync.aligned.all",
    "bar.sync": "barrier.cta.sync.aligned.all",
    "barrier": "barrier.cta.sync.aligned.count",
    "barrier.sync": "barrier.cta.sync.all",
    "barrier.sync.cnt": "barrier.cta.sync.count",
    "abs.bf16": "fabs",
    "abs.bf16x2": "fabs",
}
_UPDATES: Final = {
    "add": Rmw.ADD,
    "inc": Rmw.UINC_WRAP,
    "dec": Rmw.UDEC_WRAP,
    "max": Rmw.MAX,
    "min": Rmw.MIN,
    "and": Rmw.AND,
    "or": Rmw.OR,
    "xor": Rmw.XOR,
    "exch": Rmw.XCHG,
}


def upgrade_intrinsics(module: Module) -> None:
    changed: dict[Function, None] = {}
    for function in module.functions():
        if not function.intrinsic.startswith(_PREFIX):
            continue
        name = function.intrinsic.removeprefix(_PREFIX)
        for names, arity, upgrade in _UPGRADES:
            if _is_among(name, names):
                for call in function.users().copy():
                    changed[call.block.function] = None
                    _upgrade(call, name, arity, upgrade)
                del module.globals[function.name]
                break
    # Nothing has checked the types of these calls, since today's LLVM does not know them.
    for function in changed:
        verify_function(function)


def _is_among(name: str, names: str) -> bool:
    if name.partition(".")[0] not in names:  # which spares most names the search
        return False
    return any(name.startswith(stem) if stem.endswith(".") else name == stem for stem in names.split())


def _upgrade(call: Instruction, name: str, arity: int, upgrade: Upgrade) -> None:
    arguments = call.operands[:-1]
    replacement = upgrade(before(call), call, name, arguments) if arity in (-1, len(arguments)) else None
    if replacement is None or replacement.type is not call.type:
        raise call.error(f"the intrinsic {_PREFIX}{name} does not have the type {call.subject_type}")
    call.replace_with(replacement)


def _word(number: int) -> Value:
    return Constant(types.I32, number)


def _rename(build: Builder, call: Instruction, name: str, arguments: list[Value]) -> Value:
    return build.intrinsic(_PREFIX + _RENAMED[name], call.type, arguments)


def _barrier(build: Builder, call: Instruction, name: str, arguments: list[Value]) -> Value:
    return build.intrinsic(_PREFIX + "barrier.cta.sync.aligned.all", types.VOID, [_word(0)])


def _reducing_barrier(build: Builder, call: Instruction, name: str, arguments: list[Value]) -> Value:
    operation = name.removeprefix("barrier0.")
    vote = build.compare(Predicate.NE, arguments[0], Constant(arguments[0].type, 0))
    result = types.I32 if operation == "popc" else types.I1
    reduced = build.intrinsic(f"{_PREFIX}barrier.cta.red.{operation}.aligned.all", result, [_word(0), vote])
    return build.resize(reduced, types.I32)


def _atomic(build: Builder, call: Instruction, name: str, arguments: list[Value]) -> Value:
    """atomic.load.OPERATION has the device's scope, and atomic.OPERATION.gen.TYPE.SCOPE names its own."""
    words = name.split(".")
    operation = words[2 if words[1] == "load" else 1]
    is_exchange = operation == "cas"
    type = arguments[1].type
    if is_exchange:
        atomic = build.emit(Op.CMPXCHG, types.struct([type, types.I1]), arguments)
        atomic.variant = Ordering.MONOTONIC
    else:
        atomic = build.emit(Op.ATOMICRMW, type, arguments)
        atomic.variant = Rmw.FADD if type.is_float else _UPDATES[operation]
    atomic.ordering = Ordering.MONOTONIC
    atomic.scope = "device" if words[1] == "load" else "block" if "cta" in words else ""
    atomic.align = call.block.function.module.layout.store_size(type)
    return build.extract_value(atomic, 0) if is_exchange else atomic


def _read_only_load(build: Builder, call: Instruction, name: str, arguments: list[Value]) -> Value:
    pointer, align = arguments
    if not isinstance(align, Constant) or not pointer.type.is_pointer or align.bits & align.bits - 1:
        raise call.error(f"{_PREFIX}{name} needs a pointer and a constant alignment")
    layout = call.block.function.module.layout
    in_global = build.cast(Op.ADDRSPACECAST, pointer, types.pointer(Space.GLOBAL))
    load = build.load(call.type, in_global, align.bits or layout.align(call.type))
    load.metadata = {**load.metadata, "invariant.load": Metadata([])}
    return load


def _rotate(build: Builder, call: Instruction, name: str, arguments: list[Value]) -> Value:
    value = arguments[0]
    amount = Constant(value.type, 32) if name.startswith("swap") else build.resize(arguments[1], value.type)
    return build.intrinsic("llvm.fshr" if "right" in name else "llvm.fshl", value.type, [value, value, amount])


def _extreme(build: Builder, call: Instruction, name: str, arguments: list[Value]) -> Value:
    operation, _, type_letters = name.partition(".")
    sign = "u" if type_letters.startswith("u") else "s"
    return build.intrinsic(f"llvm.{sign}{operation}", arguments[0].type, arguments)


def _absolute(build: Builder, call: Instruction, name: str, arguments: list[Value]) -> Value:
    return build.intrinsic("llvm.abs", arguments[0].type, [arguments[0], Constant(types.I1, 0)])


def _count_bits(build: Builder, call: Instruction, name: str, arguments: list[Value]) -> Value:
    if name.startswith("clz"):
        count = build.intrinsic("llvm.ctlz", arguments[0].type, [arguments[0], Constant(types.I1, 0)])
    else:
        count = build.intrinsic("llvm.ctpop", arguments[0].type, arguments)
    return build.resize(count, types.I32)


def _reverse_bits(build: Builder, call: Instruction, name: str, arguments: list[Value]) -> Value:
    return build.intrinsic("llvm.bitreverse", arguments[0].type, arguments)


def _widen_half(build: Builder, call: Instruction, name: str, arguments: list[Value]) -> Value:
    return build.cast(Op.FPEXT, build.cast(Op.BITCAST, arguments[0], types.HALF), types.FLOAT)


def _cast(build: Builder, call: Instruction, name: str, arguments: list[Value]) -> Value:
    return build.cast(Op.BITCAST if name.startswith("bitcast") else Op.ADDRSPACECAST, arguments[0], call.type)


def _mode(call: Instruction, modes: list[str]) -> str:
    mode = call.operands[1]
    if not isinstance(mode, Constant) or mode.bits >= len(modes):
        raise call.error(f"the mode of {call.operands[-1].name} must be a constant below {len(modes)}")
    return modes[mode.bits]


def _shuffle(build: Builder, call: Instruction, name: str, arguments: list[Value]) -> Value:
    mode = _mode(call, ["idx", "up", "down", "bfly"])
    return build.intrinsic(f"{_PREFIX}shfl.sync.{mode}.i32p", call.type, [arguments[0], *arguments[2:]])


def _vote(build: Builder, call: Instruction, name: str, arguments: list[Value]) -> Value:
    """The result holds a ballot and a verdict, of which the mode fills in one."""
    mode = _mode(call, ["all", "any", "uni", "ballot"])
    result = types.I32 if mode == "ballot" else types.I1
    vote = build.intrinsic(f"{_PREFIX}vote.{mode}.sync", result, [arguments[0], arguments[2]])
    return build.insert_value(Undefined(types.struct([types.I32, types.I1])), vote, 0 if mode == "ballot" else 1)


def _match(build: Builder, call: Instruction, name: str, arguments: list[Value]) -> Value:
    return build.intrinsic(f"{_PREFIX}{name}.{arguments[1].type}p", call.type, arguments)


# Names, of which those that end in a dot are prefixes; how many arguments they take, or -1; and their upgrade.
_UPGRADES: Final[list[tuple[str, int, Upgrade]]] = [
    (" ".join(_RENAMED), -1, _rename),
    ("barrier0", 0, _barrier),
    ("barrier0.popc barrier0.and barrier0.or", 1, _reducing_barrier),
    ("atomic.load.add atomic.load.inc. atomic.load.dec.", 2, _atomic),
    (" ".join([f"atomic.{operation}.gen." for operation in _UPDATES]), 2, _atomic),
    ("atomic.cas.gen.", 3, _atomic),
    ("ldg.global. ldu.global.", 2, _read_only_load),
    ("rotate.b32 rotate.b64 rotate.right.b64", 2, _rotate),
    ("swap.lo.hi.b64", 1, _rotate),
    ("min.s min.i min.ll min.us min.ui min.ull max.s max.i max.ll max.us max.ui max.ull", 2, _extreme),
    ("abs.i abs.ll", 1, _absolute),
    ("clz.i clz.ll popc.i popc.ll", 1, _count_bits),
    ("brev32 brev64", 1, _reverse_bits),
    ("h2f", 1, _widen_half),
    ("bitcast bitcast. ptr. internal.addrspace.wrap move.ptr", 1, _cast),
    ("shfl.sync", 5, _shuffle),
    ("vote.sync", 3, _vote),
    ("match.all.sync", 2, _match),
]

UPGRADE_INTRINSICS: Final = ModulePass("nvvm-upgrade-intrinsics", upgrade_intrinsics)
