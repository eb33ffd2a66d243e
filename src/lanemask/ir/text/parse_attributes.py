"""Reads attributes, attribute groups and calling conventions."""

from typing import Final

from lanemask.ir.attributes import NO_ATTRIBUTES, Attributes
from lanemask.ir.text.parse_types import read_type
from lanemask.ir.text.reader import Reader
from lanemask.ir.text.scanner import Token

_TYPED: Final = ("byval", "byref", "sret", "inalloca", "preallocated", "elementtype")
_NUMERIC: Final = ("align", "alignstack", "dereferenceable", "dereferenceable_or_null")
_PLAIN: Final = """
    allocalign allockind allocptr allocsize alwaysinline argmemonly builtin captures cold convergent
    coro_elide_safe coro_only_destroy_when_complete dead_on_return dead_on_unwind denormal_fpenv
    disable_sanitizer_instrumentation flatten fn_ret_thunk_extern hot hybrid_patchable immarg
    inaccessiblemem_or_argmemonly inaccessiblememonly initializes inlinehint inreg jumptable memory minsize
    mustprogress naked nest noalias nobuiltin nocallback nocapture nocf_check nocreateundeforpoison
    nodivergencesource noduplicate noext nofpclass nofree noimplicitfloat noinline nomerge nonlazybind nonnull
    nooutline noprofile norecurse noredzone noreturn nosanitize_bounds nosanitize_coverage nosync noundef nounwind
    null_pointer_is_valid optdebug optforfuzzing optnone optsize presplitcoroutine range readnone readonly returned
    returns_twice safestack sanitize_address sanitize_alloc_token sanitize_hwaddress sanitize_memory sanitize_memtag
    sanitize_numerical_stability sanitize_realtime sanitize_realtime_blocking sanitize_thread sanitize_type
    shadowcallstack signext skipprofile speculatable speculative_load_hardening ssp sspreq sspstrong strictfp
    swiftasync swifterror swiftself uwtable vscale_range willreturn writable writeonly zeroext
"""
_KEYWORDS: Final = frozenset([*_PLAIN.split(), *_TYPED, *_NUMERIC])
_NUMBERED_CONVENTIONS: Final = {
    0: "",
    8: "fastcc",
    9: "coldcc",
    71: "ptx_kernel",
    72: "ptx_device",
    75: "spir_func",
    76: "spir_kernel",
    91: "amdgpu_kernel",
}
_ALIGN_LIMIT: Final = 1 << 32


def read_attributes(reader: Reader) -> Attributes:
    """Those of a parameter or a result."""
    if not _at_attribute(reader):
        return NO_ATTRIBUTES
    attributes = Attributes({}, {}, {})
    while _at_attribute(reader):
        _read_attribute(reader, attributes)
    return attributes


def read_function_attributes(reader: Reader) -> Attributes:
    """Those of a function or a call, which may name groups that are defined later."""
    attributes = read_attributes(reader)
    while reader.kind == Token.HASH and reader.token.isdigit():
        group = _group(reader)
        if attributes is NO_ATTRIBUTES:
            if not _at_attribute(reader) and not (reader.kind == Token.HASH and reader.token.isdigit()):
                return group
            attributes = Attributes({}, {}, {})
        reader.group_uses.append((attributes, group))
        while _at_attribute(reader):
            _read_attribute(reader, attributes)
    return attributes


def read_group_definition(reader: Reader) -> None:
    """`#0 = { ... }`. As in LLVM, a group that is never defined is empty."""
    if reader.kind != Token.HASH:
        raise reader.expected("the number of a group")
    group = _group(reader)
    reader.expect(Token.EQUALS)
    reader.expect(Token.OPEN_CURLY)
    while not reader.accept(Token.CLOSE_CURLY):
        if not _at_attribute(reader):
            raise reader.expected("an attribute")
        _read_attribute(reader, group)


def merge_groups(reader: Reader) -> None:
    for attributes, group in reader.group_uses:
        attributes.keywords.update(group.keywords)
        attributes.strings.update(group.strings)
        attributes.types.update(group.types)


def read_convention(reader: Reader) -> str:
    if reader.kind != Token.WORD or reader.word.type is not None:
        return ""
    word = reader.token
    if word.startswith("cc") and (word == "cc" or word[2:].isdigit()) and len(word) < 8:
        reader.advance()
        number = reader.take_count() if word == "cc" else int(word[2:])
        return _NUMBERED_CONVENTIONS.get(number, f"cc {number}")
    if not word.endswith("cc") and not word.startswith(("amdgpu_", "ptx_", "spir_")):
        return ""
    reader.advance()
    return "" if word == "ccc" else word


def read_alignment(reader: Reader) -> int:
    position = reader.start
    align = reader.take_count()
    if align == 0 or align & align - 1 or align > _ALIGN_LIMIT:
        raise reader.source.error(position, f"an alignment is a power of two, at most {_ALIGN_LIMIT}")
    return align


def _at_attribute(reader: Reader) -> bool:
    if reader.kind == Token.WORD:
        return reader.word.type is None and reader.token in _KEYWORDS
    return reader.kind == Token.STRING


def _group(reader: Reader) -> Attributes:
    group = reader.groups.get(reader.token)
    if group is None:
        group = reader.groups[reader.token] = Attributes({}, {}, {})
    reader.advance()
    return group


def _read_attribute(reader: Reader, attributes: Attributes) -> None:
    key = reader.token
    if reader.accept(Token.STRING):
        attributes.strings[key] = reader.take_string() if reader.accept(Token.EQUALS) else ""
        return
    reader.advance()
    is_enclosed = reader.accept(Token.OPEN)
    if key in _NUMERIC:
        reader.accept(Token.EQUALS)
        attributes.keywords[key] = str(read_alignment(reader) if key.startswith("align") else reader.take_count())
    elif key == "nocapture":
        attributes.keywords["captures"] = "none"
    elif key in _TYPED:
        attributes.types[key] = read_type(reader)
    else:
        attributes.keywords[key] = reader.take_spelling(False) if is_enclosed else ""
    if is_enclosed:
        reader.expect(Token.CLOSE)
