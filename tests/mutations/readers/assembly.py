"""AMDGCN assembly, through the assembler and, if it describes kernels, the loader."""

import re

from amdgpu.test_assembler import BY_HAND
from mutations import compiled

from lanemask.amdgpu.isa.assembler import assemble
from lanemask.core.errors import Error
from lanemask.runtime.programs import load_code_object

EVERYDAY = 400
CASES = ("half_ops", "float_atomics", "reduce_shuffle", "int64_arith")


class LoaderError(Error):
    """The loader sees only the object, so it can name the file but no line."""


def excerpts(text):
    target = re.search(r"\.amdgcn_target.*", text)[0]
    lines = [re.sub(r"\.LBB\w+", "top", line) for line in re.findall(r"(?m)^\t[a-z][^@\n]*$", text)]
    return [f"{target}\ntop:\n{excerpt}\n" for excerpt in compiled.excerpts(lines, 3)]


def seeds():
    whole = [compiled.listing(compiled.small_kernel(processor), processor) for processor in compiled.AMD]
    directives = [re.sub(r"(?ms)^\t[a-z].*?\n|\t\.amdgpu_metadata.*", "", text) for text in whole]
    listings = [
        compiled.listing(compiled.corpus_kernel(case, processor), processor)
        for case, processor in zip(CASES, compiled.AMD, strict=True)
    ]
    by_hand = [BY_HAND, *[BY_HAND.partition(".amdgpu_metadata")[0]] * 12]
    return whole + directives * 3 + by_hand + [excerpt for text in listings for excerpt in excerpts(text)]


def read(text):
    data = assemble(text, "k.s")
    try:
        return load_code_object(data, "k.s") if ".amdgpu_metadata" in text else None
    except Error as error:
        raise LoaderError(error.message, error.location) from error


def is_located(error, text):
    return error.location is not None and (error.location.line > 0 or isinstance(error, LoaderError))
