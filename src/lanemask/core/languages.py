"""Tells a user who has given the wrong kind of text what it is. Only a reader that has failed asks."""

from typing import Final

from lanemask.core.errors import Error
from lanemask.core.patterns import regex

IR: Final = "LLVM IR"
MIR: Final = "MIR"
PTX: Final = "PTX"
ASSEMBLY: Final = "AMDGCN assembly"
_SOURCE: Final = "C or C++ source"
_JSON: Final = "JSON"

_HEAD_LENGTH: Final = 1 << 14
_COMMENTS: Final = r"(?s)(?:\s+|(?:;|//|# |#\n)[^\n]*|/\*.*?\*/)*"
_BEGINNINGS: Final = {
    IR: r'(?:define|declare) |(?:source_filename|target \w+|[@%$!][-\w.$"]+) *=',
    MIR: r"---\s",
    PTX: r"\.version\s+\d",
    ASSEMBLY: r"\.(?:amdgcn_target|amdhsa_\w+|text)\b|[sv]_[a-z]\w*\s",
    _SOURCE: r"#\s*(?:include|define|if|pragma)|(?:__\w+|extern|static|void|int|typedef|struct|template|kernel)\s",
    _JSON: r'\{\s*"',
}


def blame_language(error: Error, text: str, expected: str) -> Error:
    """`error`, which reading `text` has raised; or a better one, if the text begins as another language does."""
    head = text[:_HEAD_LENGTH].removeprefix("\ufeff")
    head = regex(_COMMENTS).sub("", head, 1)
    for language, beginning in _BEGINNINGS.items():
        if language != expected and regex(beginning).match(head):
            advice = ": turn it into LLVM IR first, as with clang -S -emit-llvm" if language == _SOURCE else ""
            return Error(f"this is {language}, not {expected}{advice}", error.location, error.excerpt)
    return error
