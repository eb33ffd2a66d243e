"""Reads metadata: tuples, strings, specialised nodes and attachments."""

from lanemask.core.errors import Error, Source
from lanemask.ir.constants import MetadataArgument
from lanemask.ir.model import Metadata, Module, Value
from lanemask.ir.text.parse_values import read_typed_value
from lanemask.ir.text.reader import Forward, Reader
from lanemask.ir.text.scanner import Token


def read_node(reader: Reader) -> Metadata:
    """`!7`, or a node that is written in place."""
    if reader.kind == Token.METADATA and reader.token.isdigit():
        return _numbered_node(reader)
    node = Metadata([])
    _read_content(reader, node)
    return node


def add_location(module: Module, spelled: str) -> int:
    """Number the debug location that a machine instruction names or spells out. A malformed one is none, which is 0."""
    reader = Reader(Source("", spelled))
    reader.nodes = module.numbered_metadata
    try:
        reader.advance()
        module.locations.append(read_node(reader))
    except Error:
        return 0
    return len(module.locations) - 1


def read_metadata_argument(reader: Reader) -> Value:
    argument = MetadataArgument(_read_operand(reader))
    if isinstance(argument.content, Forward):
        reader.holders.append(argument)
    return argument


def with_attachment(reader: Reader, attached: dict[str, Metadata]) -> dict[str, Metadata]:
    """`attached` and the `!kind !7` that follows. Those that have just one attachment share the result."""
    if reader.kind == Token.METADATA and reader.token.isdigit():
        raise reader.expected("a kind of metadata")
    kind = reader.take(Token.METADATA, "a kind of metadata")
    node = read_node(reader)
    if attached:
        own = attached.copy() if len(attached) == 1 else attached
        own[kind] = node
        return own
    shared = reader.attachments.get(node)
    if shared is None or kind not in shared:
        shared = reader.attachments[node] = {kind: node}
    return shared


def read_metadata_definition(reader: Reader) -> None:
    """`!7 = !{...}` or `!name = !{!7}`"""
    name = reader.token
    if name.isdigit():
        position = reader.start
        node = _numbered_node(reader)
        if reader.undefined.pop("!" + name, -1) < 0:
            raise reader.source.error(position, f"!{name} is defined twice")
        reader.expect(Token.EQUALS)
        _read_content(reader, node)
        return
    reader.advance()
    reader.expect(Token.EQUALS)
    reader.expect(Token.BANG)
    reader.expect(Token.OPEN_CURLY)
    nodes: list[Metadata] = []
    while reader.has_more(Token.CLOSE_CURLY, not nodes):
        nodes.append(read_node(reader))
    reader.module.named_metadata.setdefault(name, []).extend(nodes)


def _numbered_node(reader: Reader) -> Metadata:
    node = reader.nodes.get(reader.token)
    if node is None:
        node = reader.nodes[reader.token] = Metadata([])
        reader.undefined["!" + reader.token] = reader.start
    reader.advance()
    return node


def _read_content(reader: Reader, node: Metadata) -> None:
    node.is_distinct = reader.accept_word("distinct")
    if reader.kind == Token.METADATA:
        _read_specialized(reader, node)
    elif reader.accept(Token.BANG):
        _read_tuple(reader, node)
    else:
        raise reader.expected("a metadata node")


def _read_operand(reader: Reader) -> Metadata | Value | str:
    if reader.kind == Token.METADATA or reader.at("distinct"):
        return read_node(reader)
    if not reader.accept(Token.BANG):
        return read_typed_value(reader)
    if reader.kind == Token.STRING:
        return reader.take_string()
    node = Metadata([])
    _read_tuple(reader, node)
    return node


def _read_tuple(reader: Reader, node: Metadata) -> None:
    reader.expect(Token.OPEN_CURLY)
    _read_operands(reader, node, Token.CLOSE_CURLY)


def _read_operands(reader: Reader, node: Metadata, closer: int) -> None:
    reader.descend()
    while reader.has_more(closer, not node.operands):
        position = reader.start
        operand = None if reader.accept_word("null") else _read_operand(reader)
        if closer == Token.CLOSE_CURLY and reader.is_local(operand):
            raise reader.source.error(position, "a metadata node cannot hold a function's value")
        node.operands.append(operand)
        if isinstance(operand, Forward):
            reader.holders.append(node)
    reader.ascend()


def _read_specialized(reader: Reader, node: Metadata) -> None:
    """Fields without names, those of a `DIExpression`, become operands that hold their text."""
    node.kind = reader.token
    if not node.kind.startswith("DI") and node.kind != "GenericDINode":
        raise reader.expected("a metadata node")
    reader.advance()
    reader.expect(Token.OPEN)
    if node.kind == "DIArgList":
        _read_operands(reader, node, Token.CLOSE)
        return
    reader.descend()
    while reader.has_more(Token.CLOSE, not node.fields and not node.operands):
        if node.kind == "DIExpression":
            node.operands.append(reader.take_spelling(True))
            continue
        if reader.kind == Token.LABEL and reader.token in node.fields:
            raise reader.error(f"the field {reader.token} is given twice")
        field = reader.take(Token.LABEL, "a field")
        is_node = reader.kind == Token.METADATA or reader.text.startswith("!{", reader.start)
        node.fields[field] = read_node(reader) if is_node else reader.take_spelling(True)
    reader.ascend()
