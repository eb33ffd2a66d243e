"""Random edits of text and of binary files. Each takes a `random.Random`, the input and a donor of foreign parts."""

import functools
import re

_TOKEN = re.compile(r'"[^"\n]*"|[%@!#$]?[-\w.$]+|[^\s\w]')
_NUMBER = re.compile(r"0x[0-9a-fA-F]+|\d+")
_POWERS = (0, 1, 2, 3, 4, 5, 6, 7, 8, 12, 13, 14, 15, 16, 20, 23, 24, 31, 32, 48, 63, 64, 128)
EXTREMES = sorted({(1 << power) + step for power in _POWERS for step in (-1, 0, 1)} | {4_000_000_000})
_ODD_NUMBERS = ("-1", "-0", "00", "1.5", "1e999", "0x", "9" * 5000, "\u0663", "\u00b2", "1_0", "+1", "")
_ODD_TEXT = (*"()[]{}<>,:;=*!%@#$\"'\\-+./ \t\n\r\0", "\u00e9", "\ufeff", "\u2028", '""', "...", "/*", "//")


@functools.lru_cache(maxsize=4096)
def _spans(pattern, text):
    return [match.span() for match in pattern.finditer(text)] or [(0, 0)]


def _shape(token):
    """Tokens of one shape can often stand for each other, so that the input stays valid for longer."""
    first = token[:1]
    return "0" if first.isdigit() or first == "-" else ("a", token[-1].isdigit()) if first.isalpha() else first


@functools.lru_cache(maxsize=4096)
def _by_shape(text):
    shapes = {}
    for token in dict.fromkeys(_TOKEN.findall(text)):
        shapes.setdefault(_shape(token), []).append(token)
    return shapes


def _token(random, text):
    start, end = random.choice(_spans(_TOKEN, text))
    return text[:start], text[start:end], text[end:]


def swap_token(random, text, donor):
    before, token, after = _token(random, text)
    return before + random.choice(_by_shape(random.choice((text, donor))).get(_shape(token), [""])) + after


def rename_everywhere(random, text, donor):
    token = _token(random, text)[1]
    other = random.choice(_by_shape(donor).get(_shape(token), [""]))
    return _TOKEN.sub(lambda match: other if match[0] == token else match[0], text)


def drop_token(random, text, donor):
    before, _, after = _token(random, text)
    return before + after


def insert_token(random, text, donor):
    before, token, after = _token(random, text)
    return f"{before}{random.choice((token, _token(random, donor)[1]))} {token}{after}"


def extreme_number(random, text, donor):
    start, end = random.choice(_spans(_NUMBER, text))
    number = random.choice(EXTREMES)
    spelled = hex(number) if text.startswith("0x", start) else str(number)
    return text[:start] + (spelled if random.random() < 0.85 else random.choice(_ODD_NUMBERS)) + text[end:]


def odd_character(random, text, donor):
    at = random.randint(0, len(text))
    return text[:at] + random.choice(_ODD_TEXT) + text[at + random.randint(0, 1) :]


def edit_line(random, text, donor):
    """Drops, moves or repeats a line, or takes in one of the donor's."""
    lines = text.split("\n")
    at = random.randrange(len(lines))
    action = random.choice(("drop", "move", "repeat", "borrow"))
    line = lines.pop(at) if action in ("drop", "move") else lines[at]
    if action != "drop":
        lines.insert(random.randint(0, len(lines)), random.choice(donor.split("\n")) if action == "borrow" else line)
    return "\n".join(lines)


def splice(random, text, donor):
    """Puts a run of the donor's tokens for a run of the text's."""
    (start, end), (first, last) = _run(random, text), _run(random, donor)
    return text[:start] + donor[first:last] + text[end:]


def _run(random, text):
    spans = _spans(_TOKEN, text)
    first = random.randrange(len(spans))
    return spans[first][0], spans[min(first + random.randrange(8), len(spans) - 1)][1]


def truncate(random, data, donor):
    return data[: random.randint(0, len(data))]


def _overwrite(data, at, piece):
    return data[:at] + piece + data[at + len(piece) :]


def flip_bit(random, data, donor):
    at = random.randrange(len(data) or 1)
    return _overwrite(data, at, bytes([sum(data[at : at + 1]) ^ 1 << random.randrange(8)]))


def random_byte(random, data, donor):
    return _overwrite(data, random.randint(0, len(data)), random.randbytes(1))


def edit_field(random, data, donor):
    """Sets an aligned little-endian field that is in use to an extreme, or to a value near its own."""
    size = random.choice((1, 2, 4, 4, 8))
    for _ in range(4):
        at = random.randrange(len(data) // size or 1) * size
        old = int.from_bytes(data[at : at + size], "little")
        if old:
            break
    new = random.choice((random.choice(EXTREMES), old + random.randint(-8, 8), len(data) + random.randint(-8, 8)))
    return _overwrite(data, at, (new % 256**size).to_bytes(size, "little"))


def splice_bytes(random, data, donor):
    at, first = random.randint(0, len(data)), random.randint(0, len(donor))
    piece = donor[first : first + random.randint(0, 32)]
    return random.choice((_overwrite(data, at, piece), data[:at] + piece + data[at + random.randint(0, 32) :]))


_TEXT_WEIGHTS = {
    swap_token: 12,
    rename_everywhere: 4,
    drop_token: 3,
    insert_token: 3,
    extreme_number: 6,
    odd_character: 2,
    edit_line: 6,
    splice: 2,
    truncate: 0.5,
}
_BINARY_WEIGHTS = {flip_bit: 6, random_byte: 4, edit_field: 10, splice_bytes: 2, truncate: 0.5}


def mutate(random, seed, donor):
    """`seed` after one edit or a few. Both are `str`, or both `bytes`."""
    weights = _TEXT_WEIGHTS if isinstance(seed, str) else _BINARY_WEIGHTS
    for edit in random.choices(list(weights), list(weights.values()), k=random.choice((1, 1, 1, 1, 2, 2, 3))):
        seed = edit(random, seed, donor)
    return seed
