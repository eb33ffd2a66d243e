"""LLVM IR, through the parser and the verifier. A share of what they accept is compiled for each vendor."""

import contextlib
import re
import zlib
from pathlib import Path

import lanemask
from lanemask.core.errors import InternalError
from lanemask.ir.text.parser import parse_module
from lanemask.ir.verifier import verify_module

EVERYDAY = 5000
COMPILED_ONE_IN = 8
TARGETS = (("gfx1030", "gfx1100", "gfx1201", "gfx942"), ("sm_75", "sm_90"))
SEED_LENGTH = 2500

_TESTS = Path(__file__).parents[2]
_ENTITY = re.compile(r"(?ms)^define .*?^\}|^[^\s;][^\n]*")
_NAME = re.compile(r'[@!#$%](?:[-\w.$]+|"[^"\n]*")')


def seeds():
    paths = [*_TESTS.glob("ir/*.ll"), *_TESTS.glob("lit/*.ll"), *_TESTS.glob("corpus/*/*.ll")]
    return [seed for path in sorted(paths) for seed in cut(path.read_text("utf-8"))]


def cut(text):
    """Each small function, global and list of metadata as a module of its own, with what it names."""
    entities = _ENTITY.findall(re.sub(r'(?m)[ \t]*;[^"\n]*$|^\s*;.*', "", text))
    header = [entity for entity in entities if entity.startswith("target ")]
    definitions = {}
    for entity in entities:
        name = re.search(r"@[-\w.$]+|@\".*?\"", entity) if entity.startswith("de") else _NAME.search(entity)
        if name and entity not in header:
            definitions[name[0]] = entity
    modules = []
    for root, definition in definitions.items():
        if re.match(r"define|@|![a-z]", definition):
            names, length = [root], 0
            for name in names:
                length += len(definitions[name])
                if length > SEED_LENGTH:
                    break
                names += sorted(set(_NAME.findall(definitions[name])) & definitions.keys() - set(names))
            else:
                names.sort(key=lambda name: not name.startswith("%"))
                modules.append(re.sub("\n+", "\n", "\n".join(header + [definitions[name] for name in names])) + "\n")
    return modules


def read(text):
    verify_module(parse_module(text))
    choice, rest = divmod(zlib.crc32(text.encode()), COMPILED_ONE_IN)
    if not rest:
        for targets in TARGETS:
            with _unless_located():
                lanemask.compile(re.sub(r"(?m)^target triple.*", "", text), targets[choice % len(targets)])


@contextlib.contextmanager
def _unless_located():
    """One vendor's refusal must not keep the module from the other."""
    try:
        yield
    except lanemask.Error as error:
        if isinstance(error, InternalError) or not (error.location and error.location.line):
            raise
