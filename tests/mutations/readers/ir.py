"""LLVM IR, through the parser and the verifier."""

import re
from pathlib import Path

from lanemask.ir.text.parser import parse_module
from lanemask.ir.verifier import verify_module

EVERYDAY = 1000
TESTS = Path(__file__).parents[2]


def seeds():
    paths = sorted([*TESTS.glob("lit/*.ll"), *TESTS.glob("corpus/*/*.ll")])
    texts = [re.sub(r"(?m)^;.*\n", "", path.read_text("utf-8")) for path in paths]
    return [text for text in texts if len(text) < 3000]


def read(text):
    verify_module(parse_module(text))
