"""The `llvm.nvvm.` intrinsics, older LLVMs' included. Most are named after the PTX instruction that they are."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import Final

from lanemask.ir.constants import Bytes, Constant, Expression
from lanemask.ir.model import Instruction, Variable
from lanemask.ir.opcodes import Op
from lanemask.ir.target import Space
from lanemask.nvptx.isa.spelled import spelled_ptx
from lanemask.runtime.ir.forms import Form, leaves
from lanemask.runtime.ir.instructions import accesses, assembly, hints
from lanemask.runtime.ir.operands import splat
from lanemask.runtime.ir.site import Bind, Site, named

REFLECTIONS: Final = ("__nvvm_reflect", "__nvvm_reflect_ocl")
_PREFIX: Final = "llvm.nvvm."
_MODULE_FLAGS: Final = {"__CUDA_FTZ": "nvvm-reflect-ftz", "__CUDA_PREC_SQRT": "nvvm-reflect-prec-sqrt"}
_UPDATES: Final = {"inc": "uinc_wrap", "dec": "udec_wrap", "exch": "xchg", "cas": "cmpxchg"}
# PTX's types, as the intrinsics' names spell them.
_TYPES: Final = {
    "f": "f32",
    "d": "f64",
    "h": "f16",
    "ff": "f32",
    "bf": "bf16",
    "s": "s16",
    "i": "s32",
    "ll": "s64",
    "us": "u16",
    "ui": "u32",
    "ull": "u64",
}
_INTEGER: Final = "(u?(?:s|i|ll))"
_ARITHMETIC: Final = "add|mul|fma|div|rcp|sqrt|rsqrt|sin|cos|lg2|ex2|tanh"
_FLOAT_SUFFIX: Final = r"(?:\.(?:f|d|b?f16(?:x2)?))?"
_TO_INTEGRAL: Final = {"floor": "rmi", "ceil": "rpi", "trunc": "rzi", "round": "rni"}


def _rotation(forward: str, back: str) -> str:
    halves = f"{forward}.b64 %t, $1, $2; sub.u32 $2, 64, $2; {back}.b64 $0, $1, $2"
    return f".reg .b64 %t; and.b32 $2, $2, 63; {halves}; or.b64 $0, $0, %t"


# A pattern for names, and the PTX. There `{0}` is the first group, `{type[0]}` the type that it spells, `{float}` and
# `{bits}` the first argument's type and width, and `*` all the results and arguments in order. Of those,
# `{results}` are the results, `{first}` the first argument, `{rest}` the others; `{space}` is where the first points.
# `{last}` is the width of the last argument, and `{result}` that of the first result.
_TEMPLATES: Final[dict[str, str | Callable[..., str]]] = {
    "is_explicit_cluster": "mov.pred $0, %is_explicit_cluster",
    r"read\.ptx\.sreg\.warpsize": "mov.u32 $0, 32",
    r"read\.ptx\.sreg\.(lanemask|cluster|globaltimer)\.(.*)": "mov.u32 $0, %{0}_{1}",
    r"read\.ptx\.sreg\.(.*)": "mov.b{result} $0, %{0}",
    rf"({_ARITHMETIC})((?:\.(?:r[nzmp]|approx|full|ftz|sat|relu))+){_FLOAT_SUFFIX}": "{0}{1}.{float} *",
    r"sqrt\.f": "sqrt.rn.f32 *",
    r"f?(abs|neg)((?:\.ftz)?)(?:\.f|\.d|\.bf16|\.bf16x2)?": "{0}{1}.{float} *",
    rf"f(min|max)((?:\.(?:ftz|nan|xorsign|abs))*){_FLOAT_SUFFIX}": (
        lambda word, modifiers: f"{word}{modifiers.replace('nan', 'NaN')}.{{float}} *"
    ),
    r"(floor|ceil|trunc|round)((?:\.ftz)?)\.[fd]": lambda word, ftz: (
        f"cvt.{_TO_INTEGRAL[word]}{ftz}.{{float}}.{{float}} *"
    ),
    r"saturate((?:\.ftz)?)\.[fd]": "cvt.sat{0}.{float}.{float} *",
    r"d2i\.lo": "mov.b64 {{$0, _}}, $1",
    r"d2i\.hi": "mov.b64 {{_, $0}}, $1",
    r"lohi\.i2d": "mov.b64 $0, {{$1, $2}}",
    rf"([fd])2{_INTEGER}\.(r[nzmp])(.*)": "cvt.{2}i{3}.{type[1]}.{type[0]} *",
    r"(u?i|u?ll|d|ff?|bf)2([fdh]|tf32|b?f16(?:x2)?)\.(r.*)": "cvt.{2}.{type[1]}.{type[0]} *",
    r"(ff|f16x2)\.to\.(e\dm\dx2)\.(.*)": "cvt.{2}.satfinite.{1}.{type[0]} *",
    r"(e\dm\dx2)\.to\.f16x2\.(.*)": "cvt.{1}.f16x2.{0} *",
    "h2f": "cvt.f32.f16 *",
    rf"mulhi\.{_INTEGER}": "mul.hi.{type[0]} *",
    rf"mul24\.{_INTEGER}": "mul24.lo.{type[0]} *",
    rf"(sad|min|max|abs)\.{_INTEGER}": "{0}.{type[1]} *",
    r"(clz|popc)\.(?:i|ll)": "{0}.b{bits} *",
    r"brev(?:32|64)": "brev.b{bits} *",
    r"prmt(\.(?:ecl|ecr|rc8|rc16))": "prmt.b32{0} $0, $1, 0, $2",
    r"(prmt|fns)(.*)": "{0}.b32{1} *",
    r"bmsk\.(\w+)": "bmsk.{0}.b32 *",
    r"([sz])ext\.(\w+)": lambda sign, mode: f"szext.{mode}.{'s' if sign == 's' else 'u'}32 *",
    r"fsh([lr])\.clamp": "shf.{0}.clamp.b32 $0, $2, $1, $3",
    r"flo\.([su])": ".reg .pred %p; mov.pred %p, $2; @%p bfind.shiftamt.{0}{bits} $0, $1; @!%p bfind.{0}{bits} $0, $1",
    r"idp4a\.([su])\.([su])": "dp4a.{0}32.{1}32 *",
    r"idp2a\.([su])\.([su])": (
        ".reg .pred %p; mov.pred %p, $3;@%p dp2a.hi.{0}32.{1}32 $0, $1, $2, $4; @!%p dp2a.lo.{0}32.{1}32 $0, $1, $2, $4"
    ),
    r"rotate\.b32": "shf.l.wrap.b32 $0, $1, $1, $2",
    r"rotate\.b64": _rotation("shl", "shr"),
    r"rotate\.right\.b64": _rotation("shr", "shl"),
    r"swap\.lo\.hi\.b64": ".reg .b32 %a, %b; mov.b64 {{%a, %b}}, $1; mov.b64 $0, {{%b, %a}}",
    r"(?:bitcast|move)(?:\..*)?": "mov.b{bits} *",
    r"shfl\.sync\.(\w+)\.[if]32": "shfl.sync.{0}.b32 $0, $2, $3, $4, $1",
    r"shfl\.sync\.(\w+)\.[if]32p": "shfl.sync.{0}.b32 $0|$1, $3, $4, $5, $2",
    r"vote\.ballot\.sync": "vote.sync.ballot.b32 $0, $2, $1",
    r"vote\.(\w+)\.sync": "vote.sync.{0}.pred $0, $2, $1",
    r"match\.any\.sync\.i(\d+)": "match.any.sync.b{0} $0, $2, $1",
    r"match\.all\.sync(?:\.i\d+p)?": "match.all.sync.b{last} $0|$1, $3, $2",
    r"redux\.sync\.(and|or|xor)": "redux.sync.{0}.b32 *",
    r"redux\.sync\.(add|min|max)": "redux.sync.{0}.s32 *",
    r"redux\.sync\.u(min|max)": "redux.sync.{0}.u32 *",
    r"elect\.sync": "elect.sync $0|$1, $2",
    "activemask": "activemask.b32 *",
    "barrier0": "bar.sync 0",
    r"barrier0\.popc": ".reg .pred %p; setp.ne.u32 %p, $1, 0; bar.red.popc.u32 $0, 0, %p",
    r"barrier0\.(and|or)": ".reg .pred %p; setp.ne.u32 %p, $1, 0; bar.red.{0}.pred %p, 0, %p; selp.u32 $0, 1, 0, %p",
    r"barrier|barrier\.n|bar\.sync": "bar.sync *",
    r"barrier\.sync(?:\.cnt)?": "barrier.sync *",
    r"barrier\.cta\.red\.popc(.*)\.(?:all|count)": "barrier.red.popc{0}.u32 *",
    r"barrier\.cta\.red(.*)\.(?:all|count)": "barrier.red{0}.pred *",
    r"(barrier\.cta.*)\.(?:all|count)": "{0} *",
    r"(barrier\.cluster.*)": "{0}",
    r"(mapa|getctarank)(\.shared\.cluster)?": lambda word, space: (
        f"{word}{'.shared::cluster' if space else ''}.u{{bits}} *"
    ),
    r"isspacep\.shared\.cluster": "isspacep.shared *",
    r"ldmatrix\.(.*)\.b16": "ldmatrix.{0}{space}.b16 {{{results}}}, [{first}]",
    r"stmatrix\.(.*)\.b16": "stmatrix.{0}{space}.b16 [$0], {{{rest}}}",
    r"cp\.async\.(c[ag]\.shared\.global)\.(\d+)": "cp.async.{0} [$0], [$1], {1}",
    r"cp\.async\.(c[ag]\.shared\.global)\.(\d+)\.s": "cp.async.{0} [$0], [$1], {1}, $2",
    r"(cp\.async\.mbarrier\..*)": "{0}.b64 [$0]",
    r"(cp\.async.*)\.(group.*|all)": "{0}_{1} *",
    r"(wgmma\..*)": "{0} *",
    r"(bar\.warp\.sync|exit)": "{0} *",
    "nanosleep": "nanosleep.u32 *",
}
_PATTERNS: Final = [(re.compile(pattern), template) for pattern, template in _TEMPLATES.items()]


def _float_name(form: Form) -> str:
    """Older intrinsics hold bfloats in integers."""
    if not form.float_name:
        return "bf16x2" if form.size == 4 else "bf16"
    return ("bf16" if form.float_name == "bfloat" else f"f{form.bits}") + ("x2" if form.count else "")


def _instruction(site: Site) -> None:
    assembly.bind_template(site, spelled_ptx(site.instruction) or _ptx_by_pattern(site))


def _ptx_by_pattern(site: Site) -> str:
    for pattern, template in _PATTERNS:
        if match := pattern.fullmatch(site.name.removeprefix(_PREFIX)):
            groups = match.groups()
            return _filled_in(site, template if isinstance(template, str) else template(*groups), groups) + ";"
    raise site.not_modelled()


def _filled_in(site: Site, template: str, groups: tuple[str, ...]) -> str:
    results = [form for _, form in leaves(site.type, site.layout)]
    arguments = [operand.form for operand in site.inputs] or [Form(32)]
    operands = [f"${index}" for index in range(len(results) + len(site.inputs))]
    text = template.format(
        *groups,
        type=[_TYPES.get(group, group) for group in groups],
        float=_float_name(arguments[0]),
        bits=arguments[0].bits,
        results=", ".join(operands[: len(results)]),
        first=f"${len(results)}",
        rest=", ".join(operands[len(results) + 1 :]),
        space=".shared" if site.arguments and site.arguments[0].type.address_space == Space.SHARED else "",
        last=arguments[-1].bits,
        result=results[0].bits if results else 0,
    )
    return text.replace("*", ", ".join(operands))


def _mode(site: Site, *modes: str) -> str:
    if site.immediate(1) >= len(modes):
        raise site.error(f"the mode of {site.name} must be a constant below {len(modes)}")
    return modes[site.immediate(1)]


def _shuffle_by_mode(site: Site) -> None:
    template = f"shfl.sync.{_mode(site, 'idx', 'up', 'down', 'bfly')}.b32 $0|$1, $4, $5, $6, $2;"
    assembly.bind_template(site, template)


def _vote_by_mode(site: Site) -> None:
    """The result holds a ballot and a verdict, of which the mode fills in one."""
    mode = _mode(site, "all", "any", "uni", "ballot")
    result = "b32 $0" if mode == "ballot" else "pred $1"
    assembly.bind_template(site, f"vote.sync.{mode}.{result}, $4, $2;")


def _atomic(site: Site) -> None:
    word = site.name.removeprefix(f"{_PREFIX}atomic.").removeprefix("load.").partition(".")[0]
    name = "fadd" if site.type.is_float else _UPDATES.get(word, word)
    place = replace(accesses.place_of(site, site.arguments[0]), align=site.form.size)
    site.define(accesses.update(site, place, name, site.inputs[1:]))


def _read_only_load(site: Site) -> None:
    place = replace(accesses.place_of(site, site.arguments[0]), align=site.immediate(1))
    site.define(*accesses.load_value(site, place, site.type))


def reflect(site: Site) -> None:
    """libdevice asks about the target, with a constant string."""
    pointer, module = site.arguments[0] if site.arguments else None, site.image.module
    while isinstance(pointer, Instruction | Expression):
        step = pointer.instruction if isinstance(pointer, Expression) else pointer
        is_cast = step.opcode in (Op.GEP, Op.BITCAST, Op.ADDRSPACECAST) or step.intrinsic.startswith(f"{_PREFIX}ptr.")
        pointer = step.operands[0] if is_cast else None
    if not isinstance(pointer, Variable) or not isinstance(pointer.initializer, Bytes):
        raise site.error("the argument of __nvvm_reflect must be a constant string")
    question = pointer.initializer.data.partition(b"\0")[0].decode("latin-1")
    flag = module.flag(_MODULE_FLAGS[question]) if question in _MODULE_FLAGS else None
    answer = flag.bits if isinstance(flag, Constant) else 0
    if question == "__CUDA_ARCH":
        answer = 10 * int(re.sub(r"\D", "", module.target.processor) or 0)
    site.define(splat(site.form, answer))


BINDERS: Final[dict[str, Bind]] = {_PREFIX: _instruction} | named(
    _PREFIX,
    {
        "shfl.sync": _shuffle_by_mode,
        "vote.sync": _vote_by_mode,
        "atomic.": _atomic,
        "ldg.global. ldu.global.": _read_only_load,
        "ptr. internal.addrspace.wrap": accesses.BINDERS["addrspacecast"],
        "reflect": reflect,
        "membar. fence. prefetch. prefetchu. applypriority. griddepcontrol. setmaxnreg. pm.event.mask": hints.ignore,
        **{f"isspacep.{memory}": accesses.space_test(memory) for memory in ("global", "shared", "local")},
    },
)
