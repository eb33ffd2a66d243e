"""PTX names for the module's symbols. PTX cannot quote a name, so one with foreign characters is respelled."""

from typing import Final

from lanemask.core.patterns import DIGITS, WORD_CHARACTERS, is_made_of
from lanemask.ir.model import Global, Module

_CHARACTERS: Final = WORD_CHARACTERS + "$"
# Those that PTX has, and those that the printer makes up.
_RESERVED: Final = {
    "WARP_SZ",
    "generic",
    "function_name",
    "inlined_at",
    "tmp",
    "__local_depot",
    "retval0",
    "func_retval0",
}


def _is_identifier(name: str) -> bool:
    return is_made_of(name, _CHARACTERS) and name[0] not in DIGITS and name not in ("_", "$")


def _is_reserved(name: str) -> bool:
    stem = name.rstrip(DIGITS)
    is_numbered = stem != name and (stem.endswith("_param_") or stem in ("param", "prototype_"))
    return is_numbered or name in _RESERVED or name.startswith("$L_")


def identifier(name: str) -> str:
    if _is_identifier(name):
        return name
    spelled = "".join([character if character in _CHARACTERS else "_$_" for character in name])
    return spelled if _is_identifier(spelled) else "_$_" + spelled


class Names:
    """It also notes which symbols the printed code has named."""

    def __init__(self, module: Module) -> None:
        self.module = module
        self._mentioned: dict[Global, None] = {}
        self._spellings: dict[str, str] = {}
        self._respelled: dict[str, int] = {}  # how many names have been given this stem

    def of(self, symbol: Global) -> str:
        spelling = self._spellings.get(symbol.name)
        if spelling is None:
            spelling = self._spellings[symbol.name] = self._choose(symbol.name)
        return spelling

    def mention(self, symbol: Global) -> str:
        self._mentioned[symbol] = None
        return self.of(symbol)

    def take_mentioned(self) -> list[Global]:
        """Those named since the last time that this was asked."""
        mentioned, self._mentioned = self._mentioned, {}
        return list(mentioned)

    def _choose(self, name: str) -> str:
        stem = identifier(name)
        if _is_reserved(stem):
            stem = f"_$_{stem}_"
        spelling = stem
        while spelling != name and (spelling in self.module.globals or spelling in self._respelled):
            self._respelled[stem] = self._respelled.get(stem, 0) + 1
            spelling = f"{stem}${self._respelled[stem]}"
        self._respelled.setdefault(spelling, 0)
        return spelling


def linkage_of(symbol: Global, is_defined: bool) -> str:
    if not is_defined:
        return ".extern "
    if symbol.linkage == "appending":
        raise symbol.error(f"@{symbol.name} has appending linkage, which PTX lacks")
    return "" if symbol.is_local else ".visible " if symbol.linkage in ("", "external") else ".weak "
