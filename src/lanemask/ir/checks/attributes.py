"""Where each attribute may stand, on which types, and with which others. The parser asks, since it knows the place."""

from typing import Final

from lanemask.core.patterns import DIGITS, is_made_of
from lanemask.ir import types
from lanemask.ir.attributes import Attributes
from lanemask.ir.types import Type


class Use:
    """Bits of an entry of `USES`: the places that a keyword may stand in, and the types that it is restricted to."""

    FUNCTION: Final = 1
    PARAMETER: Final = 2
    RESULT: Final = 4
    VALUE: Final = 6
    INTEGER: Final = 8
    POINTER: Final = 16
    OWN_TYPES: Final = 32  # as `_fits` says


_KEYWORDS_BY_USE: Final = {
    Use.FUNCTION: """
        allockind allocsize alwaysinline argmemonly builtin cold convergent coro_elide_safe
        coro_only_destroy_when_complete denormal_fpenv disable_sanitizer_instrumentation flatten fn_ret_thunk_extern hot
        hybrid_patchable inaccessiblemem_or_argmemonly inaccessiblememonly inlinehint jumptable memory minsize
        mustprogress naked nobuiltin nocallback nocf_check nocreateundeforpoison nodivergencesource noduplicate
        noimplicitfloat noinline nomerge nonlazybind nooutline noprofile norecurse noredzone noreturn nosanitize_bounds
        nosanitize_coverage nosync nounwind null_pointer_is_valid optdebug optforfuzzing optnone optsize
        presplitcoroutine returns_twice safestack sanitize_address sanitize_alloc_token sanitize_hwaddress
        sanitize_memory sanitize_memtag sanitize_numerical_stability sanitize_realtime sanitize_realtime_blocking
        sanitize_thread sanitize_type shadowcallstack skipprofile speculatable speculative_load_hardening ssp sspreq
        sspstrong strictfp uwtable vscale_range willreturn""",
    Use.FUNCTION | Use.PARAMETER: "nofree writeonly",
    Use.FUNCTION | Use.PARAMETER | Use.POINTER: "preallocated readnone readonly",
    Use.FUNCTION | Use.VALUE: "alignstack",
    Use.FUNCTION | Use.VALUE | Use.OWN_TYPES: "align",
    Use.PARAMETER: "immarg returned swiftasync swiftself",
    Use.PARAMETER | Use.INTEGER: "allocalign",
    Use.PARAMETER | Use.POINTER: """
        allocptr byref byval captures dead_on_return dead_on_unwind elementtype inalloca initializes nest nocapture sret
        swifterror writable""",
    Use.VALUE: "inreg noext",
    Use.VALUE | Use.INTEGER: "signext zeroext",
    Use.VALUE | Use.POINTER: "dereferenceable dereferenceable_or_null noalias nonnull",
    Use.VALUE | Use.OWN_TYPES: "nofpclass noundef range",
}
USES: Final = {keyword: use for use, keywords in _KEYWORDS_BY_USE.items() for keyword in keywords.split()}

_WAYS_TO_PASS: Final = ("byval", "byref", "inalloca", "preallocated", "nest")
_RIVALS_ON_A_VALUE: Final[dict[str, tuple[str, ...]]] = {
    **dict.fromkeys([*_WAYS_TO_PASS, "inreg"], _WAYS_TO_PASS),
    "sret": (*_WAYS_TO_PASS, "returned"),
    "signext": ("zeroext",),
    "readnone": ("readonly", "writeonly"),
    "readonly": ("writeonly", "inalloca"),
    "writable": ("readnone", "readonly"),
}
_RIVALS_ON_A_FUNCTION: Final[dict[str, tuple[str, ...]]] = {
    "alwaysinline": ("noinline",),
    "optnone": ("optsize", "minsize", "optdebug"),
    "optdebug": ("optsize", "minsize"),
    "sanitize_realtime": ("sanitize_realtime_blocking",),
}
_ON_ONE_PARAMETER: Final = frozenset(["sret", "returned", "nest", "swiftself", "swiftasync", "swifterror", "inalloca"])
_SWITCHES: Final = (
    "less-precise-fpmad",
    "no-infs-fp-math",
    "no-inline-line-tables",
    "no-jump-tables",
    "no-nans-fp-math",
    "no-signed-zeros-fp-math",
    "profile-sample-accurate",
    "use-sample-profile",
)
_COUNTS: Final = ("patchable-function-entry", "patchable-function-prefix", "warn-stack-size")
_FRAME_POINTERS: Final = ("all", "non-leaf", "non-leaf-no-reserve", "none", "reserved")
_CHECKED_STRINGS: Final = frozenset([*_SWITCHES, *_COUNTS, "denormal-fp-math", "denormal-fp-math-f32", "frame-pointer"])
_DENORMAL_MODES: Final = ("", "ieee", "preserve-sign", "positive-zero", "dynamic")


def value_attributes_problem(attributes: Attributes, type: Type) -> str:
    """Those of a parameter, an argument or a result of this type."""
    for keyword, argument in attributes.keywords.items():
        if not _fits(keyword, argument, type):
            return f"the attribute {keyword} does not fit the type {type}"
    for keyword in attributes.types:
        if not type.is_pointer:
            return f"the attribute {keyword} does not fit the type {type}"
    if len(attributes.keywords) + len(attributes.types) < 2:
        return ""
    return _rivalry(attributes, _RIVALS_ON_A_VALUE)


def function_attributes_problem(attributes: Attributes) -> str:
    if "optnone" in attributes.keywords and "noinline" not in attributes.keywords:
        return "the attribute optnone needs noinline"
    for key, value in attributes.strings.items():
        if key in _CHECKED_STRINGS and not _is_value_of(key, value):
            return f'the attribute "{key}" cannot be "{value[:40]}"'
    return _rivalry(attributes, _RIVALS_ON_A_FUNCTION)


def parameters_problem(parameters: list[Attributes], signature: Type) -> str:
    """The rules between the attributes of a function's parameters, or of a call's arguments."""
    seen: list[str] = []
    for index in range(len(parameters)):
        attributes = parameters[index]
        if not attributes.keywords and not attributes.types:
            continue
        is_named = index + 1 < len(signature.fields)
        for keyword in [*attributes.keywords, *attributes.types]:
            if keyword not in _ON_ONE_PARAMETER:
                continue
            if keyword in seen:
                return f"only one parameter can be {keyword}"
            seen.append(keyword)
            if keyword == "sret" and (index > 1 or not is_named or signature.result is not types.VOID):
                return "sret must be on the first or second parameter of a function that returns void"
            if keyword == "returned" and is_named and not _can_stand_for(signature.fields[index + 1], signature.result):
                return f"a parameter that is returned must have the type of the result, {signature.result}"
    return ""


def _can_stand_for(first: Type, second: Type) -> bool:
    if first.is_vector and second.is_vector:
        return first.count * first.element.bits == second.count * second.element.bits
    return first is second


def _fits(keyword: str, argument: str, type: Type) -> bool:
    use = USES[keyword]
    if not use & Use.OWN_TYPES:
        return type.is_pointer if use & Use.POINTER else type.is_integer or not use & Use.INTEGER
    if keyword == "noundef":
        return type is not types.VOID
    if keyword == "align":
        return type.scalar.is_pointer
    return type.holds_floats if keyword == "nofpclass" else argument.partition(" ")[0] == type.scalar.text


def _rivalry(attributes: Attributes, rivals: dict[str, tuple[str, ...]]) -> str:
    for keyword in [*attributes.keywords, *attributes.types]:
        if keyword in rivals:
            for rival in rivals[keyword]:
                if rival != keyword and attributes.has(rival):
                    return f"the attributes {keyword} and {rival} exclude each other"
    return ""


def _is_value_of(key: str, value: str) -> bool:
    if key in _SWITCHES:
        return value in ("", "true", "false")
    if key in _COUNTS:
        return is_made_of(value, DIGITS)
    if key == "frame-pointer":
        return value in _FRAME_POINTERS
    of_results, _, of_inputs = value.partition(",")
    return of_results in _DENORMAL_MODES and of_inputs in _DENORMAL_MODES
