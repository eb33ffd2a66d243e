"""The table of opcodes and intrinsics, judged by llc and ptxas."""

import functools
import re

import harness
import judges
import pytest
from ptx_kernels import function_calling, spelled

import lanemask
from lanemask.core.program import Program
from lanemask.driver import Compilation
from lanemask.ir.intrinsics import find_intrinsic
from lanemask.ir.target import Options
from lanemask.mir.manager import run_pipeline
from lanemask.mir.text.parser import parse_mir
from lanemask.mir.text.printer import print_mir
from lanemask.nvptx.emit.program import emit_program
from lanemask.nvptx.isa import table
from lanemask.nvptx.pipeline import pipeline
from lanemask.nvptx.target import PtxTarget

# These take only certain constants.
CONSTANTS = {"setmaxnreg": 32, "applypriority": 128, "discard": 128}
# Terminators, a special register, and those whose operands LLVM declares as registers and then gives as immediates.
UNCHECKED = r"Return|BRX_START|MOV_SPECIAL|MOV\d+_PARAM|APPLYPRIORITY|DISCARD"


def llc(*flags, stdin):
    target = ["-mtriple=nvptx64-nvidia-cuda", "-mcpu=sm_90a", "-mattr=+ptx86"]
    return judges.run(judges.llvm("llc"), *target, *flags, "-o", "-", stdin=stdin)


def calling(key):
    """A function that passes its arguments to the intrinsic with this key, or None if the key is no name in LLVM."""
    stem, _, overload = key.rpartition(".")
    known = find_intrinsic(key) or find_intrinsic(stem)
    if known is None or (known.name != key and not known.is_overloaded):
        return None
    overload = overload if known.name != key else "i32"
    types = [spelled(overload if pattern[0] in "*=" else pattern) for pattern in known.patterns]
    constant = next((number for word, number in CONSTANTS.items() if word in key), 1)
    return function_calling(key[5:], key, known, types, dict.fromkeys(known.immediates, constant))


@functools.cache
def every_intrinsic():
    keys = [key for key in table.INTRINSIC_ROWS.names() if key.startswith("llvm.nvvm.")]
    return "".join(filter(None, map(calling, keys)))


@functools.cache
def our_code():
    return lanemask.compile(every_intrinsic(), "sm_90a", "+ptx86").text


def essence(ptx):
    """Each function's last computation, with parameters for the registers that they were loaded to."""
    essences = {}
    for name, body in re.findall(r"\.func[^{;]*?(\w+)\([^{;]*\{\n(.*?)\n\}", re.sub(r"//.*", "", ptx), re.DOTALL):
        body = re.sub(r"\{\s*\.reg \.b\d+ tmp;(.*?)\}\s*\n", r"\1\n", body, flags=re.DOTALL)
        origins = dict(re.findall(r"ld\.param\.\w+\s+(%\w+), \[\w+_(param_\d+)\]", body))
        lines = [
            line.strip() for line in body.split(";") if line.strip() and not re.search(r"\.param|\.reg|ret$", line)
        ]
        lines = [line for line in lines if not re.match(r"selp|and.b\d+|setp.ne|cvt.u32.u16|mov.b16.*, 0$", line)]
        mnemonic, *operands = re.findall(r"[\w.:%]+", lines[0]) if lines else [""]
        operands = [origins.get(word) or re.sub(r"^(%r|%rs|%rd|%p)\d+$", r"\1", word) for word in operands]
        essences[name] = (sorted(mnemonic.split(".")), operands)
    return essences


def test_each_intrinsic_is_the_instruction_that_llc_gives():
    ours, theirs = essence(our_code()), essence(llc(stdin=every_intrinsic()))
    assert len(ours) > 550
    assert {name: (code, theirs[name]) for name, code in ours.items() if code != theirs[name]} == {}


def test_ptxas_takes_each_intrinsic_on_its_first_processor_and_version(tmp_path):
    modules = {}
    for key in table.INTRINSIC_ROWS.names():
        if key.startswith("llvm.nvvm.") and (function := calling(key)):
            needs = table.find_recipe(key).needs
            target = f"sm_{max(needs.architecture, 75)}{'a' * needs.is_specific}"
            modules.setdefault((target, table.find_recipe(key).family.version), []).append(function)
    assert len(modules) > 10
    for (target, _), functions in modules.items():
        text = lanemask.compile("".join(functions), target).text
        (tmp_path / "k.ptx").write_text(re.sub(r"\t(setmaxnreg|mov.*\.w;).*", "", text))
        judges.run(judges.ptxas(), "-c", "-O0", f"-arch={target}", tmp_path / "k.ptx", "-o", tmp_path / "k.o")


def test_llvm_reads_each_opcode():
    """One instruction of each, with operands of the kinds that our slots ask for."""
    lines = [f"%{name}:{name} = IMPLICIT_DEF" for name in ("b1", "b16", "b32", "b64", "b128")]
    for name in table.opcode_names():
        opcode = table.find_opcode(name)
        if "block" in opcode.indices or re.match(UNCHECKED, name):
            continue
        slots = opcode.ptx_slots
        results = [f"%v{len(lines)}_{n}:{slot.register_class}" for n, slot in enumerate(slots[: opcode.def_count])]
        sources = [f"%{slot.register_class}" if slot.accepts == 1 else "0" for slot in slots[opcode.def_count :]]
        lines.append(f"{', '.join(results) + ' = ' if results else ''}{name} {', '.join(sources)}")
    body = "".join(f"    {line}\n" for line in [*lines, "Return"])
    printed = llc("-x=mir", "-run-pass=none", "-verify-machineinstrs", stdin=f"---\nname: f\nbody: |\n  bb.0:\n{body}")
    assert printed.count(" = ") >= body.count(" = ")


@pytest.mark.parametrize("case", ["half_ops", "function_pointers", "float_atomics", "calls_noinline", "i8_vectors"])
def test_llc_can_finish_our_machine_code(case, tmp_path):
    texts = {}
    source = (harness.CORPUS / case / "sm_90.ll").read_text()
    Compilation(case, "sm_90", "", Options()).lower(
        source, lambda step, module: step.name == "machine-sink" and texts.setdefault("mir", print_mir(module))
    )
    ptx = llc("-x=mir", "-start-after=machine-sink", "-verify-machineinstrs", stdin=texts["mir"])
    harness.assert_case_runs(case, "sm_90", Program("sm_90", {}, None, lambda: ptx), tmp_path)


@pytest.mark.parametrize("case", ["half_ops", "function_pointers", "bytecode_vm", "int64_arith", "raytrace_bvh"])
def test_we_can_finish_the_machine_code_of_llc(case, tmp_path):
    mir = llc("-stop-after=finalize-isel", stdin=(harness.CORPUS / case / "sm_90.ll").read_text())
    module = parse_mir(mir, case, PtxTarget("nvptx64-nvidia-cuda", "sm_90"))
    steps = pipeline()
    run_pipeline(steps[[step.name for step in steps].index("nvptx-isel") + 1 :], module)
    harness.assert_case_runs(case, "sm_90", emit_program(module), tmp_path)
