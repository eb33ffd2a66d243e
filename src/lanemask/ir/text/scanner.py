"""Splits LLVM's text into tokens, one at a time.

The text is first translated to one class byte for each character, so that the loops here compare small integers.
"""

from typing import Final

from lanemask.core.errors import Error, Source

NESTING_LIMIT: Final = 64


class Token:
    """Kinds of token. That of a punctuation mark is its character code."""

    WORD: Final = 0
    NUMBER: Final = 1
    END: Final = 3
    LABEL: Final = 4  # a name and a colon
    METADATA: Final = 5  # !name
    BANG: Final = 33
    STRING: Final = 34
    HASH: Final = 35  # #name
    LOCAL: Final = 37  # %name
    OPEN: Final = 40
    CLOSE: Final = 41
    STAR: Final = 42
    COMMA: Final = 44
    LESS: Final = 60
    EQUALS: Final = 61
    GREATER: Final = 62
    GLOBAL: Final = 64  # @name
    OPEN_SQUARE: Final = 91
    CLOSE_SQUARE: Final = 93
    OPEN_CURLY: Final = 123
    CLOSE_CURLY: Final = 125


_SPACE: Final = 2
_PLUS: Final = 43
_LINE_FEED: Final = 10
_RETURN: Final = 13
_SLASH: Final = 47
_COLON: Final = 58
_SEMICOLON: Final = 59
_HEX_DIGITS: Final = b"0123456789abcdefABCDEF"


def _class_of(code: int) -> int:
    character = chr(code)
    if character.isalpha() or character in "._$":
        return Token.WORD
    if character.isdigit() or character == "-":
        return Token.NUMBER
    return _SPACE if character in " \t\r\n" else code if code > 32 else ord("?")


_CLASSES: Final = bytes([_class_of(code) for code in range(128)]) * 2


class Scanner:
    """`kind`, `token` and `start` describe the current token. `token` is its text without sigil, quotes or colon."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.text = source.text
        self.kind = Token.END
        self.token = ""
        self.start = 0
        self.end = 0
        self._classes = source.text.encode("ascii", "replace").translate(_CLASSES) + bytes([Token.END])
        self._depth = 0

    def advance(self) -> None:
        classes = self._classes
        index = self.end
        kind = classes[index]
        while kind == _SPACE:
            index += 1
            kind = classes[index]
        self.start = index
        self.kind = kind
        index += 1
        if kind <= Token.NUMBER:
            following = classes[index]
            while following <= Token.NUMBER or (following == _PLUS and kind == Token.NUMBER):
                index += 1
                following = classes[index]
            self.token = self.text[self.start : index]
            if following == _COLON:
                self.kind = Token.LABEL
                index += 1
        elif (kind == Token.LOCAL or kind == Token.GLOBAL) and classes[index] <= Token.NUMBER:
            index = self._name(index)
        elif kind != Token.COMMA and kind != Token.EQUALS and kind != Token.OPEN and kind != Token.CLOSE:
            index = self._rarer_token(kind, index)
        self.end = index

    def at(self, word: str) -> bool:
        return self.kind == Token.WORD and self.token == word

    def accept(self, kind: int) -> bool:
        if self.kind != kind:
            return False
        self.advance()
        return True

    def accept_word(self, word: str) -> bool:
        if self.kind != Token.WORD or self.token != word:
            return False
        self.advance()
        return True

    def expect(self, mark: int) -> None:
        if self.kind != mark:
            raise self.expected(f"'{chr(mark)}'")
        self.advance()

    def expect_word(self, word: str) -> None:
        if not self.accept_word(word):
            raise self.expected(f"'{word}'")

    def take(self, kind: int, description: str) -> str:
        if self.kind != kind:
            raise self.expected(description)
        token = self.token
        self.advance()
        return token

    def take_string(self) -> str:
        return self.take(Token.STRING, "a string")

    def take_count(self) -> int:
        token = self.token
        if self.kind != Token.NUMBER or len(token) > 20 or not token.isdigit():
            raise self.expected("an unsigned 64-bit integer")
        self.advance()
        return int(token)

    def take_spelling(self, stop_at_comma: bool) -> str:
        """The tokens before the next unmatched `)`, spaced as LLVM spaces them."""
        spelling = ""
        depth = 0
        while depth or (self.kind != Token.CLOSE and not (stop_at_comma and self.kind == Token.COMMA)):
            kind = self.kind
            if kind == Token.END:
                raise self.expected("')'")
            depth += 1 if kind == Token.OPEN else -1 if kind == Token.CLOSE else 0
            if spelling and not Token.OPEN <= kind <= Token.COMMA and spelling[-1] not in "(!":
                spelling += " "
            spelling += self.text[self.start : self.end]
            self.advance()
        return spelling

    def has_more(self, closer: int, is_first: bool) -> bool:
        """Step to the next item of a list with commas, or past its closing mark."""
        if self.accept(closer):
            return False
        if not is_first and not self.accept(Token.COMMA):
            raise self.expected(f"',' or '{chr(closer)}'")
        return True

    def descend(self) -> None:
        """Note the start of a construct that may nest; `ascend` notes its end."""
        self._depth += 1
        if self._depth > NESTING_LIMIT:
            raise self.error(f"this is nested more than {NESTING_LIMIT} deep")

    def ascend(self) -> None:
        self._depth -= 1

    def error(self, message: str) -> Error:
        return self.source.error(self.start, message)

    def expected(self, description: str) -> Error:
        found = self.text[self.start : min(self.end, self.start + 40)]
        return self.error(f"expected {description}, found {found!r}" if found else f"expected {description} at the end")

    def _name(self, start: int) -> int:
        classes = self._classes
        index = start
        while classes[index] <= Token.NUMBER:
            index += 1
        self.token = self.text[start:index]
        return index

    def _rarer_token(self, kind: int, index: int) -> int:
        if kind == Token.END:
            return index - 1
        following = self._classes[index]
        if kind == Token.STRING:
            index = self._string(index)
            if self._classes[index] == _COLON:
                self.kind = Token.LABEL
                self.token = quoted_key(self.token)
                index += 1
        elif kind == Token.LOCAL or kind == Token.GLOBAL:
            if following != Token.STRING:
                raise self.error(f"expected a name after '{chr(kind)}'")
            index = self._string(index + 1)
            self.token = quoted_key(self.token)
        elif kind == Token.BANG and following <= Token.NUMBER:
            self.kind = Token.METADATA
            index = self._name(index)
        elif kind == Token.HASH:
            index = self._name(index)
        elif kind == _PLUS and following <= Token.NUMBER:
            self.kind = Token.NUMBER
            index = self._name(index)
            index = self._name(index + 1) if self._classes[index] == _PLUS else index
            self.token = self.text[self.start : index]
        elif kind == _SEMICOLON or (kind == _SLASH and following == Token.STAR):
            self._skip_comments()
            self.advance()
            index = self.end
        return index

    def _string(self, start: int) -> int:
        end = self.text.find('"', start)
        if end < 0:
            raise self.error("this string has no end")
        token = self.text[start:end]
        self.token = unescaped(token) if token.find("\\") >= 0 else token
        return end + 1

    def _line_end(self, index: int) -> int:
        text = self.text
        while index < len(text) and ord(text[index]) != _LINE_FEED and ord(text[index]) != _RETURN:
            index += 1
        return index

    def _skip_comments(self) -> None:
        classes = self._classes
        index = self.start
        while True:
            kind = classes[index]
            if kind == _SPACE:
                index += 1
            elif kind == _SEMICOLON:
                index = self._line_end(index)
            elif kind == _SLASH and classes[index + 1] == Token.STAR:
                end = self.text.find("*/", index + 2)
                if end < 0:
                    raise self.source.error(index, "this comment has no end")
                index = end + 2
            else:
                self.end = index
                return


def quoted_key(name: str) -> str:
    """%"1" is not %1, so its token keeps a quote."""
    return '"' + name if not name or 48 <= ord(name[0]) <= 57 or ord(name[0]) == Token.STRING else name


def name_of(token: str) -> str:
    """The name that a token gives to a value or a block: "" for a number."""
    first = ord(token[0])
    return "" if 48 <= first <= 57 and token.isdigit() else token[1:] if first == Token.STRING else token


def string_bytes(string: str) -> bytes:
    """Strings hold bytes that are not UTF-8 as lone surrogates."""
    return string.encode("utf-8", "surrogateescape")


def unescaped(spelled: str) -> str:
    pieces = []
    for run in string_bytes(spelled).split(b"\\\\"):
        parts = run.split(b"\\")
        for index in range(1, len(parts)):
            part = parts[index]
            is_escape = len(part) >= 2 and part[0] in _HEX_DIGITS and part[1] in _HEX_DIGITS
            parts[index] = bytes([int(part[:2], 16)]) + part[2:] if is_escape else b"\\" + part
        pieces.append(b"".join(parts))
    return b"\\".join(pieces).decode("utf-8", "surrogateescape")
