"""PTX, through the reader and the decoding of every kernel."""

import re

import numpy as np
from mutations import compiled
from runtime.ptx.test_reader import DECORATED

from lanemask.runtime.memory import PROGRAM_DATA, GlobalMemory
from lanemask.runtime.ptx.image import Image
from lanemask.runtime.ptx.loader import PtxExecutable
from lanemask.runtime.ptx.reader import read_module
from lanemask.runtime.ptx.routines import decode_reachable

EVERYDAY = 500
CASES = ("half_ops", "float_atomics", "reduce_shuffle", "int64_arith")
DECLARATIONS = """.version 8.3 .target sm_90 .address_size 64
.const .align 8 .f32 c[2][2] = {{1.5, 0f3F800000}, {-2e3}};
.global .u64 p[] = {generic(c) + 4, k, 3 * (1 << 4) % 5, ~0x10U};
.global .u8 b[2] = {0xFF(p), 0xFF00(p)}; .extern .shared .align 16 .b8 s[];
.entry k(.param .align 8 .b8 a[16], .param .u64 .ptr .global .align 4 q) .maxntid 64, 1, 1 {
.reg .v2 .b32 v; .reg .b64 d; .reg .pred x, y; .local .b32 l[4];
t: .branchtargets e, e;
ld.param.v2.b32 v, [a+8]; mov.u64 d, b; mov.u64 d, s; st.local.b32 [l+4], v.y;
setp.lt.and.u32 x|y, v.x, WARP_SZ, !x; @!y brx.idx v.x, t;
e: ret; }
"""


def excerpts(text):
    """Of the statements that name only registers."""
    registers = " ".join(
        f".reg {kind} {name}<9999>;"
        for name, kind in {n: k for k, n in re.findall(r"\.reg (\S+)\s+(%\w+)<", text)}.items()
    )
    lines = re.findall(r"(?m)^\s*((?:@!?%\w+ )?[a-z][\w.:]+\s+(?:%[\w.]+|-?\d\w*|[][{}+,|! ])+;)$", text)
    return [f".version 8.3\n.entry k() {{\n{registers}\n{excerpt}\n}}\n" for excerpt in compiled.excerpts(lines, 4)]


def seeds():
    whole = [compiled.listing(compiled.small_kernel("sm_90"), "sm_90"), DECORATED, DECLARATIONS, DECLARATIONS]
    listings = [compiled.listing(compiled.corpus_kernel(case, "sm_90"), "sm_90") for case in CASES]
    return whole * 3 + [excerpt for text in listings for excerpt in excerpts(text)]


def read(text):
    module = read_module(text, "k.ptx")
    PtxExecutable(module)
    with np.errstate(all="ignore"):
        for kernel in module.kernels.values():
            decode_reachable(Image(module, kernel, GlobalMemory(PROGRAM_DATA)))
