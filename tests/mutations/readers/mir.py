"""MIR of both targets, through the parser and the verifiers. A comment may name the processor, as `-mcpu=gfx942`."""

import functools
import re

from mir.test_mir_text import EVERYTHING
from mutations import compiled

from lanemask.backends import find_backend
from lanemask.driver import read_mir
from lanemask.ir.target import Options
from lanemask.mir.text.printer import print_function, print_mir

EVERYDAY = 400
CASES = {"gfx1030": "float_atomics", "gfx1100": "half_ops", "gfx942": "reduce_shuffle", "sm_90": "half_ops"}
PROCESSOR = re.compile(rf"-mcpu=({'|'.join(compiled.AMD)})\b")


def excerpts(text, processor):
    """Of the instructions that need no block, IR or stack. A register is given its class wherever it is named."""
    classes = dict(re.findall(r"id: (\d+), class: (\w+)", text))
    lines = [re.sub(r" (from|into|on) %ir[^,)]+", "", line) for line in re.findall(r"(?m)^    (?:[%$]|[A-Z]).*", text)]
    lines = [line for line in lines if not re.search(r"%bb|stack\.|[@&!{`]|ENDPGM|RETURN|Return|_term", line)]
    lines = [re.sub(r"%(\d+)(\.\w+)?(:\w+)?", lambda m: f"%{m[1]}{m[2] or ''}:{classes[m[1]]}", line) for line in lines]
    head = f"# -mcpu={processor}\nname: f\nisSSA: false\nbody: |\n  bb.0:\n"
    return [f"{head}{excerpt}\n" for excerpt in compiled.excerpts(lines, 3)]


def stages(text, processor, show):
    """Right after selection, and at the end."""
    shown = []

    def observe(step, module):
        if module.functions and not shown:
            shown.append(show(module))

    module = compiled.lowered(text, processor, observe)[1]
    return [*shown, show(module)]


def seeds():
    texts = [
        re.sub(r"(?m)^\s*(#(?! RUN)|;).*\n", "", path.read_text("utf-8")) for path in compiled.TESTS.glob("lit/*.mir")
    ]
    texts = [*sorted(texts), EVERYTHING] * 4
    for processor, case in CASES.items():
        texts += [
            f"# -mcpu={processor}\n{text}" for text in stages(compiled.small_kernel(processor), processor, print_mir)
        ]
        for text in stages(
            compiled.corpus_kernel(case, processor), processor, lambda m: print_function(m.functions[-1])
        ):
            texts += excerpts(text, processor)
    return texts


@functools.cache
def target(processor):
    return find_backend(processor, "", Options()).target


def processor_of(text):
    named = PROCESSOR.search(text)
    return "sm_90" if "nvptx" in text or "sm_90" in text else named[1] if named else "gfx1030"


def read(text):
    return read_mir(text, "k.mir", target(processor_of(text)))
