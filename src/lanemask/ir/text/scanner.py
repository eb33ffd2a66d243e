"""Splits LLVM's text into tokens, one at a time.

The text is first translated to one byte of code for each character, so that the loops here compare small integers.
"""

from typing import Final

from lanemask.core.errors import Error, Source
from lanemask.ir.limits import NESTING_LIMIT
from lanemask.ir.text.words import KEY_LENGTH, NO_WORD, find_word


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


_LINE_END: Final = 1
_SPACE: Final = 2
_PLUS: Final = 43
_SLASH: Final = 47
_COLON: Final = 58
_SEMICOLON: Final = 59
_HEX_DIGITS: Final = b"0123456789abcdefABCDEF"
# The characters of words have the codes from _FIRST_DIGIT on. Those below _FIRST_LETTER begin a number.
_IN_WORDS: Final = "-0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ._$"
_FIRST_DIGIT: Final = 128
_FIRST_LETTER: Final = 139
_KEY_MASK: Final = (1 << 7 * (KEY_LENGTH - 1) + 1) - 1


def _code_of(character: str) -> int:
    if character in _IN_WORDS:
        return _FIRST_DIGIT + _IN_WORDS.index(character)
    if character in " \t\r\n":
        return _SPACE if character in " \t" else _LINE_END
    return ord(character if character > " " else "?")


_CODES: Final = bytes([_code_of(chr(code)) for code in range(128)]) * 2


class Scanner:
    """`kind`, `token` and `start` describe the current token. `token` is its text without sigil, quotes or colon.

    `word` is what a WORD or a NUMBER without `+` means, and NO_WORD for any other token.
    """

    def __init__(self, source: Source) -> None:
        self.source = source
        self.text = source.text
        self.kind = Token.END
        self.token = ""
        self.word = NO_WORD
        self.start = 0
        self.end = 0
        self._codes = source.text.encode("ascii", "replace").translate(_CODES) + bytes([Token.END])
        self._has_escapes = "\\" in source.text
        self._depth = 0

    def advance(self) -> None:
        codes = self._codes
        index = self.end
        code = codes[index]
        while code <= _SPACE:
            index += 1
            code = codes[index]
        self.start = index
        if code >= _FIRST_DIGIT:
            index = self._bare(index)
            self.kind = Token.WORD if code >= _FIRST_LETTER else Token.NUMBER
            following = codes[index]
            if following == _PLUS and code < _FIRST_LETTER:
                index = self._signed_number(index)
            elif following == _COLON:
                self.kind = Token.LABEL
                self.word = NO_WORD
                index += 1
            self.end = index
            return
        self.kind = code
        index += 1
        if (code == Token.LOCAL or code == Token.GLOBAL) and codes[index] >= _FIRST_DIGIT:
            index = self._bare(index)
        elif code == _SEMICOLON or (code == _SLASH and codes[index] == Token.STAR):
            self._skip_comments()
            self.advance()
            return
        elif code != Token.COMMA and code != Token.EQUALS and code != Token.OPEN and code != Token.CLOSE:
            index = self._rarer_token(code, index)
        self.word = NO_WORD
        self.end = index

    def skip_to(self, position: int) -> None:
        """Make the first token from `position` on the current one."""
        self.end = position
        self.advance()

    def braces(self) -> str:
        """The text from the current `{` to the `}` that matches it; "" inside another construct, or if none does."""
        codes = self._codes
        depth = 0
        for index in range(self.start, self.start if self._depth else len(codes)):
            code = codes[index]
            if code == Token.OPEN_CURLY:
                depth += 1
            elif code == Token.CLOSE_CURLY:
                depth -= 1
                if depth == 0:
                    return self.text[self.start : index + 1]
            elif code == _SEMICOLON or code == _SLASH or code == Token.STRING:
                break  # a brace in there would not count
        return ""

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
        word = self.word
        if not word.is_count:
            raise self.expected("an unsigned 64-bit integer")
        self.advance()
        return word.count

    def take_spelling(self, stop_at_comma: bool) -> str:
        """The tokens before the next unmatched `)`, spaced as LLVM spaces them."""
        spelling = ""
        depth = self._depth
        while self._depth > depth or (self.kind != Token.CLOSE and not (stop_at_comma and self.kind == Token.COMMA)):
            kind = self.kind
            if kind == Token.END:
                raise self.expected("')'")
            if kind == Token.OPEN:
                self.descend()
            elif kind == Token.CLOSE:
                self.ascend()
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

    def _bare(self, start: int) -> int:
        codes = self._codes
        index = start
        key = 0
        code = codes[index]
        while code >= _FIRST_DIGIT:
            key = (key & _KEY_MASK) << 7 ^ code
            index += 1
            code = codes[index]
        self.word = word = find_word(self.text, codes, start, index, key)
        self.token = word.text
        return index

    def _signed_number(self, index: int) -> int:
        """The rest of a number with a `+` in it, such as 1.0e+00."""
        codes = self._codes
        while codes[index] >= _FIRST_DIGIT or codes[index] == _PLUS:
            index += 1
        self.kind = Token.NUMBER
        self.token = self.text[self.start : index]
        self.word = NO_WORD
        return index

    def _rarer_token(self, kind: int, index: int) -> int:
        if kind == Token.END:
            return index - 1
        following = self._codes[index]
        if kind == Token.STRING:
            index = self._string(index)
            if self._codes[index] == _COLON:
                self.kind = Token.LABEL
                self.token = self._quoted_name()
                index += 1
        elif kind == Token.LOCAL or kind == Token.GLOBAL:
            if following != Token.STRING:
                raise self.error(f"expected a name after '{chr(kind)}'")
            index = self._string(index + 1)
            self.token = self._quoted_name()
        elif kind == Token.BANG and following >= _FIRST_DIGIT:
            self.kind = Token.METADATA
            index = self._bare(index)
        elif kind == Token.HASH:
            index = self._bare(index)
        elif kind == _PLUS and following >= _FIRST_DIGIT:
            index = self._signed_number(index)
        return index

    def _quoted_name(self) -> str:
        if "\0" in self.token:
            raise self.error("a name cannot hold a null character")
        return quoted_key(self.token)

    def _string(self, start: int) -> int:
        end = self.text.find('"', start)
        if end < 0:
            raise self.error("this string has no end")
        token = self.text[start:end]
        self.token = unescaped(token) if self._has_escapes and "\\" in token else token
        return end + 1

    def _skip_comments(self) -> None:
        codes = self._codes
        index = self.start
        while True:
            code = codes[index]
            if code <= _SPACE:
                index += 1
            elif code == _SEMICOLON:
                index = codes.find(_LINE_END, index) % len(codes)  # the last line ends with the text
            elif code == _SLASH and codes[index + 1] == Token.STAR:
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
