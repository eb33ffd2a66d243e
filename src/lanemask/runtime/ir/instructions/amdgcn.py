"""The `llvm.amdgcn.` intrinsics that a lane computes alone. Arithmetic is that of the machine's instructions."""

from collections.abc import Callable, Sequence
from typing import Final

import numpy as np

from lanemask.runtime import floats
from lanemask.runtime.amdgpu.compute import computation
from lanemask.runtime.amdgpu.operations import model
from lanemask.runtime.amdgpu.operations.floating import FLOAT_OPERATIONS
from lanemask.runtime.amdgpu.operations.integer import INTEGER_OPERATIONS
from lanemask.runtime.amdgpu.operations.scalar import SCALAR_OPERATIONS
from lanemask.runtime.floats import Array
from lanemask.runtime.ir.forms import WORD, Form, leaves
from lanemask.runtime.ir.image import Image
from lanemask.runtime.ir.instructions import accesses, floating, hints
from lanemask.runtime.ir.operands import Operand, Semantics, poison, splat
from lanemask.runtime.ir.site import Bind, Site, named
from lanemask.runtime.threads import undefined
from lanemask.runtime.threads.state import Lanes
from lanemask.runtime.threads.steps import Barrier, Return

PREFIX: Final = "llvm.amdgcn."
WORKGROUP_BARRIER: Final = Barrier(splat(WORD, 0), None, is_aligned=True, waits=True, reduction=None)
_OPERATIONS: Final = INTEGER_OPERATIONS | FLOAT_OPERATIONS | SCALAR_OPERATIONS
_HALF_OVERFLOW_FIELD: Final = 1 | model.HALF_OVERFLOW_SHIFT << 6  # one bit of MODE, as `s.setreg` names it


def _namesakes(names: str, suffix: str) -> dict[str, str]:
    return {name: f"V_{name.upper().replace('.', '_')}{suffix}" for name in names.split()}


# Each intrinsic's instruction, in which `{}` is the width of the first argument.
_INSTRUCTIONS: Final = {
    **_namesakes("rcp rsq sqrt log sin cos fract ldexp frexp.mant div.fixup div.fmas trig.preop", "_F{}"),
    **_namesakes("cubeid cubema cubesc cubetc fma.legacy", "_F32"),
    **_namesakes("sad.u8 sad.hi.u8 sad.u16 msad.u8 qsad.pk.u16.u8 mqsad.pk.u16.u8 cvt.pk.u8.f32 cvt.off.f32.i4", ""),
    "exp2": "V_EXP_F{}",
    "fmed3": "V_MED3_F{}",
    "class": "V_CMP_CLASS_F{}",
    "fmul.legacy": "V_MUL_LEGACY_F32",
    "cvt.pkrtz": "V_CVT_PKRTZ_F16_F32",
    "cvt.pknorm.i16": "V_CVT_PKNORM_I16_F32",
    "cvt.pknorm.u16": "V_CVT_PKNORM_U16_F32",
    "cvt.pk.i16": "V_CVT_PK_I16_I32",
    "cvt.pk.u16": "V_CVT_PK_U16_U32",
    "mbcnt.lo": "V_MBCNT_LO_U32_B32",
    "mbcnt.hi": "V_MBCNT_HI_U32_B32",
    "mulhi.u24": "V_MUL_HI_U32_U24",
    "mulhi.i24": "V_MUL_HI_I32_I24",
    "ubfe": "V_BFE_U{}",
    "sbfe": "V_BFE_I{}",
    "sffbh": "V_FFBH_I{}",
    "alignbit": "V_ALIGNBIT_B32",
    "alignbyte": "V_ALIGNBYTE_B32",
    "perm": "V_PERM_B32",
    "lerp": "V_LERP_U8",
    "s.wqm": "S_WQM_B{}",
    "s.quadmask": "S_QUADMASK_B{}",
    "s.bitreplicate": "S_BITREPLICATE_B64_B32",
}


def _mode(site: Site) -> int:
    """The MODE register that the function's attributes ask for."""
    mode = model.initial_mode(
        f32_denormals=not site.body.flushes(32),
        f64_f16_denormals=not site.body.flushes(64),
        dx10_clamp=True,
        ieee=site.body.function.attributes.strings.get("amdgpu-ieee") != "false",
    )
    return mode | site.image.clamps_half_overflow << model.HALF_OVERFLOW_SHIFT


def _set_register(site: Site) -> None:
    """Only as Triton does for 8-bit floats. The kernel's entry is bound before all that runs after it."""
    if site.immediate(0) != _HALF_OVERFLOW_FIELD or site.instruction.block is not site.image.kernel.blocks[0]:
        raise site.not_modelled("except of FP16_OVFL, in the kernel's first block")
    site.image.clamps_half_overflow = bool(site.immediate(1) & 1)


def _port_form(port: model.Port) -> Form:
    return Form(1 if port.is_flag else port.size)


def _execute(site: Site, name: str, inputs: Sequence[Operand]) -> list[Operand]:
    operation, first = _OPERATIONS.get(name), site.arguments[0].type
    if operation is None or first.scalar.text == "bfloat" or first.is_vector:
        raise site.not_modelled(f"on {first}")
    return operate(site, operation, inputs)


def operate(site: Site, operation: model.Operation, inputs: Sequence[Operand], clamps: bool = False) -> list[Operand]:
    """Inputs beyond the operation's sources are ignored."""
    ports = operation.sources
    if ports[-1].place == "lane":
        inputs = [*inputs, site.lane_number(WORD)]
    sources = [site.regroup(operand, _port_form(port)) for operand, port in zip(inputs, ports, strict=False)]
    compute = computation(operation, clamps, 0, site.image.dispatch.perturb)
    mode = _mode(site)

    def result(index: int) -> Semantics:
        def rule(_: undefined.Function, values: list[Array], masks: undefined.Masks) -> Array:
            mask = model.undefined_results(operation.spread, compute, values, masks, mode)[index]
            return np.zeros(1, np.bool_) if mask is None else mask.reshape(-1)

        return Semantics(lambda *values: compute(values, mode)[index].reshape(-1), rule)

    return [site.compute(_port_form(port), result(index), sources) for index, port in enumerate(operation.results)]


def define_results(site: Site, results: list[Operand]) -> None:
    forms = [form for _, form in leaves(site.type, site.layout)]
    site.define(*[site.regroup(result, form) for result, form in zip(results, forms, strict=True)])


def _instruction(site: Site) -> None:
    name = _INSTRUCTIONS[site.name.removeprefix(PREFIX)].format(site.inputs[0].form.bits)
    define_results(site, _execute(site, name, site.inputs)[:1])


def _exponent(site: Site) -> None:
    bits = site.inputs[0].form.bits
    [exponent] = _execute(site, f"V_FREXP_EXP_I{min(bits, 32)}_F{bits}", site.inputs)
    site.apply(Semantics(exponent.form.signed), [exponent])


def _clamped_reciprocal_root(site: Site) -> None:
    [root] = _execute(site, f"V_RSQ_F{site.form.bits}", site.inputs)

    def finite(values: Array) -> Array:
        largest = np.full(1, np.finfo(values.dtype).max)
        return floats.maximum(floats.minimum(values, largest), -largest)

    site.define(floating.evaluate(site, site.form, finite, [site.regroup(root, site.form)]))


def _scale_for_division(site: Site) -> None:
    dividend, divisor, _ = site.inputs
    scaled = dividend if site.immediate(2) else divisor
    define_results(site, _execute(site, f"V_DIV_SCALE_F{scaled.form.bits}", [scaled, divisor, dividend]))


def _multiply_24(site: Site) -> None:
    narrow, form = Form(24), site.form
    extend = narrow.signed if site.name.endswith("i24") else narrow.wrap
    factors = [site.regroup(operand, narrow) for operand in site.inputs]
    site.apply(Semantics(lambda a, b: form.wrap(extend(a)) * form.wrap(extend(b))), factors)


def _constant(value: Callable[[Image], int]) -> Bind:
    return lambda site: site.define(splat(site.form, value(site.image)))


def _observed(read: Callable[[Lanes], Array]) -> Bind:
    return lambda site: site.define(site.observe(site.form, read))


def _identifier(site: Site) -> None:
    axis = "xyz".index(site.name[-1])
    read = Lanes.thread_id if "workitem" in site.name else Lanes.group_id
    site.define(site.observe(site.form, lambda lanes: read(lanes, axis)))


def _barrier(site: Site) -> None:
    if site.arguments and site.immediate(0) != site.inputs[0].form.ones:
        raise site.not_modelled("of any barrier but the workgroup's")
    if not site.name.endswith("signal"):  # a split barrier counts as a whole one at its wait
        site.emit(WORKGROUP_BARRIER)


def _sleep(site: Site) -> None:
    def run(lanes: Lanes) -> None:
        lanes.batch.polls += 1

    site.emit(run)


BINDERS: Final[dict[str, Bind]] = named(
    PREFIX,
    {
        " ".join(_INSTRUCTIONS): _instruction,
        "frexp.exp": _exponent,
        "rsq.clamp": _clamped_reciprocal_root,
        "fdiv.fast": lambda site: site.define(floating.evaluate(site, site.form, floats.divide, site.inputs)),
        "dead": lambda site: site.define(*[poison(form) for _, form in leaves(site.type, site.layout)]),
        "ps.live live.mask": _constant(lambda _: True),
        "softwqm": hints.identity,
        "div.scale": _scale_for_division,
        "mul.u24 mul.i24": _multiply_24,
        "workitem.id. workgroup.id.": _identifier,
        "wave.id": _observed(lambda lanes: lanes.batch.warp_in_group[lanes.index]),
        "wavefrontsize": _constant(lambda image: image.wave_size),
        "groupstaticsize": _constant(lambda image: image.static_shared_bytes),
        "kernarg.segment.ptr": _constant(lambda image: image.kernarg),
        "implicitarg.ptr": _constant(lambda image: image.kernarg + image.kernarg_layout.implicit_offset),
        "dispatch.ptr": _constant(lambda image: image.dispatch_packet),
        "queue.ptr": _constant(lambda image: image.queue),
        "dispatch.id": _constant(lambda _: 0),
        "is.shared": accesses.space_test("shared"),
        "is.private": accesses.space_test("local"),
        "addrspacecast.nonnull": accesses.BINDERS["addrspacecast"],
        "s.barrier s.barrier.signal s.barrier.wait": _barrier,
        "s.sleep s.sleep.var": _sleep,
        "s.setreg": _set_register,
        "s.sendmsg s.sendmsghalt": lambda site: hints.fail(
            site, "the kernel sends a message, and no host is listening"
        ),
        "s.memtime s.memrealtime": hints.read_clock,
        "endpgm": lambda site: site.emit(Return(None)),
        "wave.barrier sched.barrier sched.group.barrier iglp.opt s.nop s.setprio s.waitcnt s.wait.": hints.ignore,
        "s.incperflevel s.decperflevel s.dcache. buffer.wbinvl1 buffer.wbinvl1.vol unreachable": hints.ignore,
        "s.ttracedata s.ttracedata.imm s.prefetch.data s.buffer.prefetch.data": hints.ignore,
    },
)
