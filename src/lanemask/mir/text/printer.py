"""A module as a MIR file: a YAML document for the IR, then one for each machine function."""

import re
from typing import Final

from lanemask.core.passes import Form
from lanemask.ir.text.print_values import Names
from lanemask.ir.text.printer import print_module
from lanemask.ir.text.spelling import quoted
from lanemask.mir.frame import StackObject
from lanemask.mir.model import Function, Module, Register, RegisterNote
from lanemask.mir.registers import NO_CLASS
from lanemask.mir.text.body_printer import BodyPrinter, register_field
from lanemask.mir.text.words import UNKNOWN_SIZE

_PLAIN_SCALAR: Final = re.compile(r"-?\w[\w.-]*", re.ASCII)
_STRAY_BYTE: Final = re.compile(r"[\udc80-\udcff]")
_VALUE_COLUMN: Final = 16


def print_mir(module: Module, simplify: bool = False) -> str:
    """With `simplify`, what a reader can infer is left out: successors, even probabilities and the register list."""
    names = Names()
    source = module.source_text or print_module(module.source, names)
    lines = ["--- |", *[f"  {line}" for line in source.rstrip("\n").split("\n")], "...", ""]
    return "\n".join(lines) + "".join([print_function(function, simplify, names) for function in module.functions])


def print_function(function: Function, simplify: bool = False, names: Names | None = None) -> str:
    """`names` has numbered the debug locations, while the IR was printed."""
    body = BodyPrinter(function, names)
    lines = ["---"]
    _add_mapping(_header(function, body, simplify), "", lines)
    lines.append("body:             |")
    lines += [f"  {line}" for line in body.lines(simplify)]
    return "\n".join([*lines, "...", ""])


def _header(function: Function, body: BodyPrinter, simplify: bool) -> dict[str, object]:
    frame = function.frame
    is_allocated = function.form & Form.ALLOCATED != 0
    registers = [] if is_allocated else [_register_entry(function, register) for register in function.registers]
    header = function.header.copy()
    frame_info = header.pop("frameInfo", {})
    assert isinstance(frame_info, dict)
    if frame.is_finished and frame_info.get("maxCallFrameSize", UNKNOWN_SIZE) == UNKNOWN_SIZE:
        frame_info = {**frame_info, "maxCallFrameSize": 0}
    return {
        "name": _function_name(function.name),
        "tracksRegLiveness": function.tracks_liveness,
        "isSSA": function.form & Form.SSA != 0,
        "noVRegs": is_allocated,
        **header,
        "registers": [entry for entry in registers if entry and (not simplify or len(entry) > 2)],
        "liveins": [
            {"reg": repr(physical), "virtual-reg": "" if is_allocated else register_field(virtual)}
            for physical, virtual in function.live_ins.items()
        ],
        "frameInfo": {
            "stackSize": frame.size,
            "hasCalls": frame.has_calls,
            **_call_fields(function),
            **frame_info,
        },
        "fixedStack": [
            _object_entry(index, slot, "") for index, slot in enumerate(frame.fixed_objects) if slot.kind != "dead"
        ],
        "stack": [
            _object_entry(index, slot, body.object_name(index))
            for index, slot in enumerate(frame.objects)
            if slot.kind != "dead"
        ],
        "machineFunctionInfo": function.target.function_info_fields(function),
    }


def _function_name(name: str) -> str:
    """YAML cannot spell bytes that are not UTF-8, so such a name is spelled as in the IR."""
    return quoted(name) if _STRAY_BYTE.search(name) else name


def _call_fields(function: Function) -> dict[str, object]:
    """LLVM's verifier allows call sequences only in a function that says that it adjusts the stack."""
    return {"adjustsStack": True} if function.frame.has_calls else {}


def _register_entry(function: Function, register: Register) -> dict[str, object]:
    if register.name or register.register_class is NO_CLASS:
        return {}
    entry: dict[str, object] = {"id": register.number, "class": register.register_class.name}
    note = function.notes.get(register) or RegisterNote()
    if register_field(note.preferred) or note.flags:
        entry["preferred-register"] = register_field(note.preferred)
        entry["flags"] = note.flags
    return entry


def _object_entry(index: int, slot: StackObject, name: str) -> dict[str, object]:
    entry: dict[str, object] = {"id": index}
    if name:
        entry["name"] = name
    entry["type"] = slot.kind
    entry["offset"] = slot.offset
    if slot.kind != "variable-sized":
        entry["size"] = slot.size
    return {**entry, "alignment": slot.align, "stack-id": slot.stack_id, **slot.header}


def _add_mapping(mapping: dict[str, object], indent: str, lines: list[str]) -> None:
    for key, value in mapping.items():
        if isinstance(value, dict) and value and len(indent) < 4:
            lines.append(f"{indent}{key}:")
            _add_mapping(value, indent + "  ", lines)
        elif isinstance(value, list) and value:
            lines.append(f"{indent}{key}:")
            lines += [f"{indent}  - {_flow(item)}" for item in value]
        else:
            lines.append(f"{indent}{(key + ':').ljust(_VALUE_COLUMN)} {_flow(value)}")


def _flow(value: object) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join([f"{key}: {_flow(item)}" for key, item in value.items()]) + " }" if value else "{}"
    if isinstance(value, list):
        return "[ " + ", ".join([_flow(item) for item in value]) + " ]" if value else "[]"
    if isinstance(value, bool):
        return "true" if value else "false"
    text = str(value)
    if _PLAIN_SCALAR.fullmatch(text):
        return text
    if text.isprintable():
        return "'" + text.replace("'", "''") + "'"
    return '"' + "".join([f"\\U{ord(character):08X}" for character in text]) + '"'
