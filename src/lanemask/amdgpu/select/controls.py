"""Intrinsics that steer the wave rather than compute: barriers, waits, hints, messages and hardware registers."""

from collections.abc import Callable
from typing import Final

from lanemask.amdgpu.attributes import max_workgroup_size
from lanemask.amdgpu.isa.constants import signed
from lanemask.amdgpu.isa.opcodes import Fact
from lanemask.amdgpu.isa.registers import M0
from lanemask.amdgpu.select.arguments import constant_argument, short_name
from lanemask.amdgpu.select.emitter import ALL_ONES, parts_of
from lanemask.amdgpu.select.selector import Selector
from lanemask.ir.model import Instruction
from lanemask.mir.model import Operand, immediate

_WORKGROUP_BARRIER: Final = ALL_ONES
_BARRIER_HALVES: Final = {
    "": ["S_BARRIER_SIGNAL_IMM", "S_BARRIER_WAIT"],
    ".signal": ["S_BARRIER_SIGNAL_IMM"],
    ".wait": ["S_BARRIER_WAIT"],
}
# Those whose last argument is passed in m0, after any constant field.
_MESSAGES: Final = {"s.sendmsg": "S_SENDMSG", "s.sendmsghalt": "S_SENDMSGHALT", "s.ttracedata": "S_TTRACEDATA"}
# Those that are one instruction whose fields are the constant arguments.
_CONTROLS: Final = {
    "wave.barrier": "WAVE_BARRIER",
    "sched.barrier": "SCHED_BARRIER",
    "sched.group.barrier": "SCHED_GROUP_BARRIER",
    "iglp.opt": "IGLP_OPT",
    "s.sleep": "S_SLEEP",
    "s.nop": "S_NOP",
    "s.setprio": "S_SETPRIO",
    "s.sethalt": "S_SETHALT",
    "s.ttracedata.imm": "S_TTRACEDATA_IMM",
    "s.waitcnt": "S_WAITCNT",
    "s.incperflevel": "S_INCPERFLEVEL",
    "s.decperflevel": "S_DECPERFLEVEL",
    "s.dcache.inv": "S_DCACHE_INV",
    "s.getreg": "S_GETREG_B32",
    "s.getpc": "S_GETPC_B64",
    "s.memtime": "S_MEMTIME",
    "s.memrealtime": "S_MEMREALTIME",
    "buffer.wbinvl1": "BUFFER_WBINVL1",
    "buffer.wbinvl1.vol": "BUFFER_WBINVL1_VOL",
    "s.dcache.wb": "S_DCACHE_WB",
    **{f"s.wait.{name}cnt": f"S_WAIT_{name.upper()}CNT" for name in "load store ds km exp sample bvh".split()},  # noqa: SIM905
    "unreachable": "SI_MASKED_UNREACHABLE",
}


def _select_control(select: Selector, call: Instruction) -> None:
    name = _CONTROLS[short_name(call)]
    emitted = select.by_name(name, {})
    results = emitted.opcode.def_count
    for index in range(len(call.operands) - 1):
        bits = constant_argument(call, index)
        is_short = emitted.opcode.slots[results + index].name == "simm16"
        emitted.set_operand(results + index, _short_field(select, name, bits) if is_short else immediate(bits))
    if results:
        select.define(call, parts_of(emitted.result.use()))


def _select_barrier(select: Selector, call: Instruction) -> None:
    """`s.barrier`, or either half of it. A workgroup of one wave has nothing to wait for."""
    half = call.intrinsic.rpartition(".barrier")[2]
    is_split = select.target.has_opcode("S_BARRIER_WAIT")
    if half and not is_split:
        raise select.unsupported()
    if half and signed(constant_argument(call, 0), call.operands[0].type.bits) != _WORKGROUP_BARRIER.value:
        raise call.error(f"{call.intrinsic} is supported only for the workgroup's barrier, -1")
    if select.source.is_kernel and max_workgroup_size(select.source) <= select.target.wave_size:
        select.by_name("WAVE_BARRIER", {})
    elif not is_split:
        select.by_name("S_BARRIER", {})
    else:
        for name in _BARRIER_HALVES[half]:
            select.emit(select.operation(name), [_WORKGROUP_BARRIER])


def _select_message(select: Selector, call: Instruction) -> None:
    name = _MESSAGES[short_name(call)]
    select.copy_to(M0, select.to_sgpr(select.part(call.operands[-2])))
    fields = {"simm16": _short_field(select, name, constant_argument(call, 0))} if len(call.operands) > 2 else {}
    select.by_name(name, fields)


def _select_question(select: Selector, call: Instruction) -> None:
    """A message that has an answer."""
    question = select.by_name(f"S_SENDMSG_RTN_B{call.type.bits}", {})
    question.set_operand(1, immediate(constant_argument(call, 0) & 0xFF))
    select.define(call, parts_of(question.result.use()))


def _select_variable_sleep(select: Selector, call: Instruction) -> None:
    select.scalar("S_SLEEP_VAR", [select.to_scalar(select.part(call.operands[0]))])


def _select_register_write(select: Selector, call: Instruction) -> None:
    field = _short_field(select, "S_SETREG_B32", constant_argument(call, 0))
    select.by_name("S_SETREG_B32", {"sdst": select.to_sgpr(select.part(call.operands[1])), "simm16": field})


def _short_field(select: Selector, name: str, bits: int) -> Operand:
    return immediate(signed(bits, 16) if select.operation(name).has(Fact.SIGN_EXTENDS) else bits & 0xFFFF)


CONTROL_RULES: Final[list[tuple[str, Callable[[Selector, Instruction], None]]]] = [
    (" ".join(_CONTROLS), _select_control),
    (" ".join(_MESSAGES), _select_message),
    ("s.barrier s.barrier.signal s.barrier.wait", _select_barrier),
    ("s.sendmsg.rtn", _select_question),
    ("s.sleep.var", _select_variable_sleep),
    ("s.setreg", _select_register_write),
]
