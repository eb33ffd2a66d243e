"""The intrinsics that become inline assembly, judged by llc and ptxas."""

import functools
import re
from pathlib import Path

import judges
import pytest
from ptx_kernels import function_calling, spelled

import lanemask
from lanemask.ir import intrinsics
from lanemask.nvptx.isa import table

FAMILIES = r"llvm\.nvvm\.(w?mma|mbarrier|cp\.async\.bulk|tensormap|prefetch\.tensormap|fence.*(restrict|\.acquire))"
LATER_PROCESSORS = r"\.(kind|gather4|scatter4|w|bytemask|atomicity)\b"
DEFAULTS = {"tile", "cta", "release", "acquire"}
# ptxas 13 has dropped these forms.
RETIRED = r"wmma.*\.f\d\d\.satfinite|wmma.*mma\.\w+\.\w+\.f16\.f32|wmma.*mma\.\w+\.\w+\.f32\.f16"


def calling(name, flag):
    known = intrinsics.find_intrinsic(name)
    pointer = "p0" if "prefetch" in name or (flag == 0 and "wmma" in name) else "p3" if flag else "p1"
    types = [spelled(pointer if pattern == "*p" else pattern) for pattern in known.patterns]
    number = 128 if "fence" in name else int("tensormap" in name)
    constants = {n: flag if types[known.result_count + n] == "i1" else number for n in known.immediates}
    callee = f"{name}.{pointer}" if known.is_overloaded else name
    return function_calling(f"{name[10:]}_{flag}", callee, known, types, constants)


@functools.cache
def functions():
    rows = Path(intrinsics.__file__).with_name("intrinsics.tsv").read_text().splitlines()
    names = [row.split()[0] for row in rows if re.match(FAMILIES, row)]
    names = [name for name in names if not re.search(LATER_PROCESSORS, name) and not table.INTRINSIC_ROWS.find(name)]
    names = [name for index, name in enumerate(names) if "wmma" not in name or index % 7 == 0]
    return {name: calling(name, index % 2) for index, name in enumerate(names)}


def essence(ptx):
    """Each function's instruction, with parameters for the registers that they were loaded to."""
    essences = {}
    for name, body in re.findall(r"\.func[^{;]*?(\w+)\([^{;]*\{\n(.*?)\n\}", re.sub(r"//.*", "", ptx), re.DOTALL):
        origins = dict(re.findall(r"ld\.param\.\w+\s+(%\w+), \[\w+_(param_\d+)\]", body))
        [line] = re.findall(r"^\s*((?:w?mma|mbarrier|cp|tensormap|prefetch|fence)\.[^;]*)", body, re.MULTILINE)
        mnemonic, *operands = re.findall(r"[\w.:%]+|[][{}]", line)
        words = set(mnemonic.replace("shared::cta", "shared").split(".")) - DEFAULTS
        essences[name] = (words, [origins.get(word) or re.sub(r"^(%\D+)\d+$", r"\1", word) for word in operands])
    return essences


def test_each_is_the_instruction_that_llc_gives():
    module = "".join(functions().values())
    theirs = essence(
        judges.run(judges.llvm("llc"), "-mtriple=nvptx64", "-mcpu=sm_90a", "-mattr=+ptx87", "-O0", stdin=module)
    )
    ours = essence(lanemask.compile(module, "sm_90a").text)
    assert len(ours) > 300
    assert {name: (code, theirs[name]) for name, code in ours.items() if code != theirs[name]} == {}


@pytest.mark.parametrize("target", ["sm_75", "sm_80", "sm_90a"])
def test_ptxas_takes_what_is_compiled_in_the_version_that_it_declares(target, tmp_path):
    by_version = {}
    for name, function in functions().items():
        try:
            version, _, body = lanemask.compile(function, target).text.partition(".address_size 64")
        except lanemask.Error as error:
            assert f"{name}" in error.message and "needs sm_" in error.message
        else:
            by_version.setdefault(version, []).append("" if re.search(RETIRED, name) else body)
    assert by_version
    for version, bodies in by_version.items():
        (tmp_path / "k.ptx").write_text(version + ".address_size 64" + "".join(bodies))
        judges.run(judges.ptxas(), "-c", "-O0", f"-arch={target}", tmp_path / "k.ptx", "-o", tmp_path / "k.o")


def test_inline_assembly_raises_the_version():
    code = "{ .reg .b64 p; createpolicy.fractional.L2::evict_last.b64 p; }"
    text = f'define void @f() {{ call void asm sideeffect "{code}", ""()\nret void }}'
    assert lanemask.compile(text, "sm_80").text.startswith(".version 7.4")
