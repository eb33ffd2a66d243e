"""What is known about LLVM's intrinsics, and how to declare one.

`intrinsics.tsv` has a sorted row for each: name, effects (the letters of `Effect`), result types, parameter types.
A type is spelled as in a mangled name, or `*` for an overload (`*i`, `*f`, `*v`, `*p` for integers, floats, vectors
and pointers), `=N` for the same as overload N, or `?` for one derived from an overload. `!` marks an immediate.
A row is taken apart when it is first used.
"""

import os
from typing import Final

from lanemask.ir import types
from lanemask.ir.model import Function, Module
from lanemask.ir.opcodes import Effect
from lanemask.ir.types import Kind, Type

MEMORY_TRANSFERS: Final = ("llvm.memcpy", "llvm.memcpy.inline", "llvm.memmove", "llvm.memset", "llvm.memset.inline")

_EFFECT_LETTERS: Final = {
    "r": Effect.READS,
    "w": Effect.WRITES,
    "a": Effect.ARGUMENT_MEMORY,
    "o": Effect.OTHER_MEMORY,
    "c": Effect.CONVERGENT,
    "t": Effect.TRAPS,
    "-": 0,
}


class Intrinsic:
    def __init__(self, row: str) -> None:
        name, effects, results, parameters = row.split("\t")
        self.name = name
        self.effects = sum([_EFFECT_LETTERS[letter] for letter in effects])
        self.is_overloaded = "*" in row
        self.is_variadic = parameters.endswith("...")
        spelled = [word for word in parameters.split() if word != "-" and word != "..."]
        self.immediates = [index for index, word in enumerate(spelled) if word.endswith("!")]
        self.result_count = 0 if results == "-" else results.count(" ") + 1
        self.patterns = results.split()[: self.result_count] + [word.rstrip("!") for word in spelled]

    def overloads(self, signature: Type) -> list[Type] | None:
        """The types that the name's suffixes spell; None if the intrinsic cannot have this signature."""
        result = signature.result
        results = [] if result is types.VOID else result.fields if self.result_count > 1 else [result]
        actual = results + signature.parameters
        if len(results) != self.result_count or len(actual) != len(self.patterns):
            return None
        overloads = [actual[index] for index, pattern in enumerate(self.patterns) if pattern.startswith("*")]
        for index, pattern in enumerate(self.patterns):
            if not _fits(actual[index], pattern, overloads):
                return None
        return overloads if signature.is_variadic == self.is_variadic else None


def _fits(type: Type, pattern: str, overloads: list[Type]) -> bool:
    if pattern.startswith("="):
        return type is overloads[int(pattern[1:])]
    if pattern == "*i":
        return type.scalar.is_integer
    if pattern == "*f":
        return type.scalar.is_float
    if pattern == "*v":
        return type.is_vector
    if pattern == "*p":
        return type.is_pointer
    return pattern == "*" or pattern == "?" or pattern == _mangled(type)


def _mangled(type: Type) -> str:
    if type.is_float:
        return "bf16" if type is types.BFLOAT else f"f{type.bits}"
    if type.is_pointer:
        return f"p{type.address_space}"
    if type.is_vector or type.kind == Kind.ARRAY:
        return f"{'v' if type.is_vector else 'a'}{type.count}{_mangled(type.element)}"
    if type.kind != Kind.STRUCT:
        return type.text
    if type.text.startswith("%"):
        return f"s_{type.text[1:]}s"
    return "sl_" + "".join([_mangled(field) for field in type.fields]) + "s"


def _read_table() -> str:
    with open(os.path.join(os.path.dirname(__file__), "intrinsics.tsv"), "rb") as table:
        return table.read().decode()


_TABLE: Final = _read_table()
_PARSED: Final[dict[str, Intrinsic]] = {}


def find_intrinsic(name: str) -> Intrinsic | None:
    """The intrinsic of LLVM 22 that has this name, without overload suffixes."""
    known = _PARSED.get(name)
    if known is not None:
        return known
    key, low, high = name + "\t", 0, len(_TABLE)
    while low < high:  # the text itself is bisected, since splitting it would slow every start
        start = _TABLE.rfind("\n", 0, (low + high) // 2) + 1
        end = _TABLE.find("\n", start)
        row = _TABLE[start:end].rstrip("\r")
        if row.startswith(key):
            return _PARSED.setdefault(name, Intrinsic(row))
        low, high = (end + 1, high) if row < key else (low, start)
    return None


def base_name(name: str) -> str:
    """`name` without its overload suffixes. For an intrinsic that LLVM 22 lacks, they are whatever looks like types."""
    prefix = name
    while prefix:
        known = find_intrinsic(prefix)
        if known is not None and (known.is_overloaded or prefix == name):
            return prefix
        prefix = prefix.rpartition(".")[0]
    parts = name.split(".")
    while parts[-1].lstrip("vpifb")[:1].isdigit() and not parts[-1].startswith("b") and not parts[-1][0].isdigit():
        parts.pop()
    return ".".join(parts)


def recognize_intrinsic(function: Function) -> None:
    """Fill in what the name of a function that starts with `llvm.` tells."""
    function.intrinsic = base_name(function.name)
    known = find_intrinsic(function.intrinsic)
    if known is not None:
        function.effects = known.effects


def declare_intrinsic(module: Module, name: str, signature: Type) -> Function:
    """The module's declaration of an intrinsic, by its name without type suffixes. It is added if it is missing.

    An intrinsic that LLVM lacks, or that has another signature there, is named after all of its types.
    """
    declared = module.intrinsic_cache.get((name, signature))
    if declared is not None and module.globals.get(declared.name) is declared:
        return declared
    known = find_intrinsic(name)
    overloads = None if known is None else known.overloads(signature)
    if overloads is None:
        overloads = [type for type in signature.fields if type is not types.VOID]
    full_name = ".".join([name] + [_mangled(type) for type in overloads])
    found = module.globals.get(full_name)
    if found is None:
        declared = module.globals[full_name] = Function(module, full_name, signature)
        declared.intrinsic = name
        declared.effects = Effect.UNKNOWN if known is None else known.effects
    elif isinstance(found, Function) and found.value_type is signature:
        declared = found
    else:
        raise found.error(f"@{full_name} must have the type {signature}")
    module.intrinsic_cache[(name, signature)] = declared
    return declared
