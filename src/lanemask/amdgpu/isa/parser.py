"""One line of assembly to an instruction with physical registers, in MIR's operand order.

A mnemonic stands for several opcodes. Each is tried in turn, and the first that takes the operands and can encode them
is the one. Bad text raises ValueError. An operand that needs an address becomes EXTERNAL, with its expression as text.
"""

import re
from functools import cache
from typing import Final

from lanemask.amdgpu.hardware_rules import hardware_rule
from lanemask.amdgpu.isa import syntax
from lanemask.amdgpu.isa.dual import DUAL_NUMBERS, dual_mnemonic, dual_opcode, dual_operands
from lanemask.amdgpu.isa.encoder import Encoder
from lanemask.amdgpu.isa.expressions import QUOTED, Scope, split_list
from lanemask.amdgpu.isa.opcodes import Extension, Format, GcnOpcode
from lanemask.amdgpu.isa.operand_parser import Attempt
from lanemask.amdgpu.isa.row import Row
from lanemask.amdgpu.isa.table import all_rows, find_opcode, row_forms
from lanemask.amdgpu.operands import exceeded_limit
from lanemask.amdgpu.target import Subtarget
from lanemask.core.errors import Error
from lanemask.mir.model import Instruction

_FLAGS: Final = [
    "clamp", "gds", "row_mirror", "row_half_mirror",
    *syntax.CACHE_WORDS, *syntax.GFX9_CACHE_WORDS, *syntax.ADDRESSING_WORDS,
]  # fmt: skip
_NAMED: Final = re.compile(rf"[\s,](?:(\w++)\s*+:\s*+(\[[^][]*+\]|\w++\([^()]*+\)|-?\w++)|({'|'.join(_FLAGS)}))$")
_MOST_NAMED: Final = 32
_FIRST_COMPONENT: Final = re.compile(rf"((?:{QUOTED}|[^:]|:(?!:))*+)(?:::)?")
_ONE_FIELD: Final = ("s_waitcnt", "s_waitcnt_depctr", "s_wait_alu")  # whose counters commas may separate


@cache
def _rows_by_mnemonic(column: int) -> dict[str, list[Row]]:
    rows: dict[str, list[Row]] = {}
    for row in all_rows():
        if row.numbers and row.numbers[column] >= 0:
            rows.setdefault(row.mnemonics[column], []).append(row)
    for row in all_rows():  # an earlier generation's name still serves, unless it has a new meaning
        for earlier in range(1, column) if row.numbers and row.numbers[column] >= 0 else ():
            rows.setdefault(row.mnemonics[earlier], [row])
        if row.has("matrix") and row.numbers[column] >= 0:  # and so does gfx90a's
            rows.setdefault(row.name.lower(), [row])
    return rows


def parse_instruction(text: str, target: Subtarget, scope: Scope) -> Instruction:
    if text.lstrip().startswith("v_dual_"):
        return _parse_dual(text, target, scope)
    mnemonic = text.split()[0]
    rest = " " + text.strip().removeprefix(mnemonic)
    named: dict[str, str] = {}
    for _ in range(_MOST_NAMED):
        if (match := _NAMED.search(rest)) is None:
            break
        named[match[1] or match[3]] = match[2] or "1"
        rest = rest[: match.start() + 1].rstrip(" \t,")
    listed = [rest.strip()] if mnemonic in _ONE_FIELD else _split_operands(rest)
    failure, best = f"{target.processor} has no instruction '{mnemonic}' that lanemask knows", -1
    for opcode in _candidates(mnemonic.lower(), target):
        attempt = Attempt(opcode, target, scope, dict(named))
        try:
            return _encodable(attempt.read(listed), target)
        except (ValueError, Error) as error:
            if attempt.progress > best:
                failure, best = error.message if isinstance(error, Error) else str(error), attempt.progress
    raise ValueError(failure)


def _split_operands(text: str) -> list[str]:
    return [operand for operand in split_list(text) if operand]


def _parse_dual(text: str, target: Subtarget, scope: Scope) -> Instruction:
    if target.generation < 11 or target.wave_size != 32:
        raise ValueError("dual instructions need gfx11 or later, and waves of 32 lanes")
    _, first, second = _FIRST_COMPONENT.split(text, maxsplit=1)
    (x_opcode, x), (y_opcode, y) = _parse_component(first, target, scope), _parse_component(second, target, scope)
    opcode = dual_opcode(x_opcode, y_opcode, target.column)
    if opcode is None:
        raise ValueError(f"{first.split()[0]} can only come second")
    try:
        return _encodable(Instruction(opcode, dual_operands(x, y) + opcode.implicit_wave32), target)
    except Error as error:
        raise ValueError(error.message) from None


def _parse_component(text: str, target: Subtarget, scope: Scope) -> tuple[GcnOpcode, Instruction]:
    mnemonic, *rest = text.split(None, 1) or [""]
    for opcode in map(find_opcode, DUAL_NUMBERS):
        if opcode is not None and mnemonic in (dual_mnemonic(opcode, target.column), dual_mnemonic(opcode, 2)):
            implied = [target.vcc.name] * syntax.listed_operands(opcode).count(syntax.VCC)
            return opcode, Attempt(opcode, target, scope, {}).read(_split_operands("".join(rest)) + implied)
    raise ValueError(f"expected one of two dual operations with '::' between them, found '{mnemonic}'")


def _encodable(instruction: Instruction, target: Subtarget) -> Instruction:
    opcode = instruction.opcode
    assert isinstance(opcode, GcnOpcode)
    Encoder(target.generation, target.wave_size).encode(instruction)
    operands = instruction.operands
    if rule := hardware_rule(target, opcode, operands) or exceeded_limit(target, opcode, operands, False):
        raise ValueError(rule)
    return instruction


def _candidates(mnemonic: str, target: Subtarget) -> list[GcnOpcode]:
    stem = re.sub(r"_(e32|e64|sdwa|dpp|e64_dpp)$", "", mnemonic)
    plain: list[GcnOpcode] = []
    extended: list[GcnOpcode] = []
    for row in _rows_by_mnemonic(target.column).get(stem, []):
        for form in row_forms(row):
            suffixes = ["", "_e64" if form.format >= Format.VOP3 else "_e32"]
            if form.extension != Extension.NONE:
                suffixes[1:] = [
                    syntax.encoding_suffix(form, target.column),
                    "_dpp" * (form.extension != Extension.SDWA),
                ]
            if target.supports(form) and mnemonic.removeprefix(stem) in suffixes:
                (plain if form.extension == Extension.NONE else extended).append(form)
    return plain + extended
