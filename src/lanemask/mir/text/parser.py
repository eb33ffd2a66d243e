"""A MIR file: YAML documents, of which the first may be IR and each other is a machine function.

The IR and the bodies are read in place, so that errors point into the file. Only the headers go through YAML.
"""

import re
from operator import attrgetter
from typing import Final

from lanemask.core.errors import Error, Source
from lanemask.core.files import as_text
from lanemask.core.languages import MIR, blame_language
from lanemask.core.passes import Form
from lanemask.ir import model as ir
from lanemask.ir import types
from lanemask.ir.opcodes import Op
from lanemask.ir.text.parser import parse_module
from lanemask.mir.fields import Fields
from lanemask.mir.frame import StackObject
from lanemask.mir.model import Function, MachineTarget, Module
from lanemask.mir.text.body_parser import BodyParser
from lanemask.mir.text.pieces import unquoted
from lanemask.mir.text.scope import Scope
from lanemask.mir.text.words import UNKNOWN_SIZE
from lanemask.mir.text.yaml_values import read_yaml

_MARKER: Final = re.compile(r"^(?:---|\.\.\.)(?=\s|$)", re.MULTILINE)
_CONTENT: Final = re.compile(r"^[ \t]*[^\s#]", re.MULTILINE)
_LITERAL: Final = re.compile(r"[ \t]*\|[-+]?[ \t]*(?:#.*)?\n")
_BODY: Final = re.compile(r"^( *)body[ \t]*:[ \t]*\|.*", re.MULTILINE)
_YAML_COMMENT: Final = re.compile(r"^#.*", re.MULTILINE)
_OBJECT_KINDS: Final = ("default", "spill-slot", "variable-sized")
_SPARE_IDS: Final = 100_000  # of registers and stack objects, beyond one for each character of the file
_STACK_ALIGNMENT_BITS: Final = 32


def parse_mir(text: str, name: str, target: MachineTarget) -> Module:
    source = Source(name, as_text(text, name))
    try:
        return _parse(source, target)
    except Error as error:
        raise blame_language(error, source.text, MIR) from None


def _parse(source: Source, target: MachineTarget) -> Module:
    documents = _documents(source.text)
    ir_text = _embedded_ir(source.text, documents)
    module = Module(parse_module(ir_text, source.name, target.data_layout), target)
    module.source.source = source
    has_ir = ir_text != ""
    defined: set[str] = set()
    room = len(source.text) + _SPARE_IDS
    for start, end in documents[1:] if has_ir else documents:
        scope = _parse_function(module, start, end, has_ir, room)
        function, room = scope.function, scope.room
        if function.name in defined:
            raise source.error(start, f"redefinition of machine function '{function.name}'")
        defined.add(function.name)
        module.functions.append(function)
    if has_ir and module.functions:
        module.source_text = _dedented(ir_text)
    return module


def embedded_ir(text: str) -> str:
    """The IR of a MIR file, on the lines that it has there; "" if there is none. It may name the target."""
    return _embedded_ir(text, _documents(text))


def _documents(text: str) -> list[tuple[int, int]]:
    markers = list(_MARKER.finditer(text))
    starts = [0] + [marker.end() for marker in markers]
    ends = [marker.start() for marker in markers] + [len(text)]
    return [(start, end) for start, end in zip(starts, ends, strict=True) if _CONTENT.search(text[start:end])]


def _embedded_ir(text: str, documents: list[tuple[int, int]]) -> str:
    """Blanks stand for all that is not IR, so that a position in the IR is one in the file."""
    literal = _LITERAL.match(text, documents[0][0]) if documents else None
    if literal is None:
        return ""
    before = re.sub(r"[^\n]", " ", text[: literal.end()])
    return before + _YAML_COMMENT.sub(lambda comment: " " * len(comment[0]), text[literal.end() : documents[0][1]])


def _dedented(text: str) -> str:
    lines = [line.rstrip() for line in text.split("\n")]
    indent = min([len(line) - len(line.lstrip()) for line in lines if line], default=0)
    return "\n".join([line[indent:] for line in lines]).strip("\n")


def _parse_function(module: Module, start: int, end: int, has_ir: bool, room: int) -> Scope:
    source = module.source.source
    body_key = _BODY.search(source.text, start, end)
    header_end = body_start = body_end = end
    if body_key is not None:
        header_end, body_start = body_key.span()
        next_key = re.compile(rf"^{body_key[1]}[^\s#;]", re.MULTILINE).search(source.text, body_start, end)
        body_end = end if next_key is None else next_key.start()
    fields = Fields(_header(source, start, header_end) | _header(source, body_end, end), source, start, end)
    function = Function(_source_function(module.source, fields, has_ir), module.target)
    scope = Scope(function, source, room)
    _read_registers(fields, scope)
    _read_frame(fields, scope)
    # Our own header has the one key without the other. Its labels stay, so that stopping there changes nothing.
    is_ours = "noVRegs" in fields.values and "noPhis" not in fields.values
    BodyParser(scope).parse(body_start, body_end, keep_labels=is_ours)
    scope.require_classes()
    function.tracks_liveness = fields.boolean("tracksRegLiveness")
    function.form = _form(function, fields)
    module.target.read_function_info(function, fields.mapping("machineFunctionInfo"))
    if fields.text("body"):
        raise fields.error("body", "a body must be a block of lines, introduced by 'body: |'")
    function.header.update(fields.values)
    return scope


def _header(source: Source, start: int, end: int) -> dict[str, object]:
    header = read_yaml(source, start, end, attrgetter("value")) or {}
    if not isinstance(header, dict):
        raise source.error(start, "expected a machine function, with 'name' and 'body'")
    return header


def _source_function(module: ir.Module, fields: Fields, has_ir: bool) -> ir.Function:
    """Without IR, each machine function gets a function that takes and does nothing."""
    name = fields.text("name")
    if not name:
        raise fields.error("name", "a machine function needs a 'name'")
    known = module.globals.get(name) or module.globals.get(unquoted(name))
    if isinstance(known, ir.Function):
        return known
    if has_ir:
        raise fields.error("name", f"function '{name}' is not in the embedded IR")
    function = ir.Function(module, name, types.function(types.VOID, []))
    function.position = fields.position_of("name")
    function.add_block("entry").insert(ir.Instruction(Op.UNREACHABLE, types.VOID, []))
    module.globals[name] = function
    return function


def _read_registers(fields: Fields, scope: Scope) -> None:
    entries = fields.mappings("registers")
    registers = [scope.list_register(entry.integer("id"), entry.position) for entry in entries]
    for entry, register in zip(entries, registers, strict=True):
        scope.set_class(register, entry.text("class"), entry.position)
        preferred, flags = entry.text("preferred-register"), entry.texts("flags")
        if preferred or flags:
            scope.note(register).preferred = scope.register(preferred, entry.position)
            scope.note(register).flags = flags
    for entry in fields.mappings("liveins"):
        physical = scope.register(entry.text("reg"), entry.position)
        scope.function.live_ins[physical] = scope.register(entry.text("virtual-reg"), entry.position)


def _read_frame(fields: Fields, scope: Scope) -> None:
    frame = scope.function.frame
    info = fields.mapping("frameInfo")
    frame.size = _size(info, "stackSize")
    frame.has_calls = info.boolean("hasCalls")
    frame.is_finished = info.values.get("maxCallFrameSize", UNKNOWN_SIZE) != UNKNOWN_SIZE
    scope.function.header["frameInfo"] = info.values
    for key in ("fixedStack", "stack"):
        for entry in fields.mappings(key):
            index = scope.frame_index(key == "fixedStack", entry.integer("id"), entry.position)
            _read_object(frame.at(index), entry, scope)


def _read_object(slot: StackObject, entry: Fields, scope: Scope) -> None:
    if slot.kind != "dead":
        raise entry.error("id", "two stack objects have the same id")
    slot.kind = entry.text("type", "default")
    if slot.kind not in _OBJECT_KINDS:
        raise entry.error("type", f"unknown type of stack object '{slot.kind}'")
    slot.name = entry.text("name")
    slot.offset = entry.integer("offset")
    slot.size = _size(entry, "size")
    slot.align = scope.alignment(entry.integer("alignment") or 1, entry.position, _STACK_ALIGNMENT_BITS)
    slot.stack_id = entry.text("stack-id", "default")
    slot.header = entry.values


def _size(fields: Fields, key: str) -> int:
    size = fields.integer(key)
    if size < 0:
        raise fields.error(key, f"'{key}' cannot be negative")
    return size


def _form(function: Function, fields: Fields) -> int:
    """What the code shows, unless the header denies it."""
    is_ssa = True
    is_allocated = True
    for instruction in function.instructions():
        for operand in instruction.operands:
            if operand.register.is_virtual:
                is_allocated = False
                if operand.is_def and (operand.sub or len(operand.register.definitions) > 1):
                    is_ssa = False
    form = Form.MACHINE | Form.MOVABLE
    for key, holds, bit in (("isSSA", is_ssa, Form.SSA), ("noVRegs", is_allocated, Form.ALLOCATED)):
        if fields.boolean(key, holds):
            if not holds:
                raise fields.error(key, f"'{key}' is true, but the body says otherwise")
            form |= bit
    fields.boolean("noPhis")
    return form
