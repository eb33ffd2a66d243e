"""A compilation's output depends on its input alone, and it leaves nothing behind.

What is built on first use shows only in a fresh process, so this file is also the script that those processes run.
"""

import gc
import hashlib
import json
import os
import random
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

import pytest

import lanemask
from lanemask.core.collector import CollectorPause
from lanemask.ir import types

CORPUS = Path(__file__).parents[1] / "corpus"
TARGETS = ("gfx1030", "gfx1100", "gfx1201", "gfx942", "sm_90")


def smallest(count):
    """Of the corpus, for each target, as CASE:TARGET."""
    paths = sorted(CORPUS.glob("*/source.cu"), key=lambda path: path.with_name("gfx1030.ll").stat().st_size)
    return [f"{path.parent.name}:{target}" for path in paths[:count] for target in TARGETS]


def source(case, target):
    return (CORPUS / case / ("sm_90.ll" if target == "sm_90" else "gfx1030.ll")).read_text()


def digest(job):
    case, target = job.split(":")
    program = lanemask.compile(source(case, target), target)
    figures = [kernel.__reduce__()[1] for kernel in program.kernels.values()]
    return hashlib.sha256(repr((program.binary, program.text, figures)).encode()).hexdigest()


def digests(jobs, seed, threads):
    """The seed chooses the order of the inputs, and the addresses of objects, by which sets are ordered."""
    chance = random.Random(seed)
    chance.shuffle(jobs)
    clutter = [bytes(chance.randrange(400)) for _ in range(20_000)]
    chance.shuffle(clutter)
    del clutter[10_000:]
    sys.setswitchinterval(1e-6)
    with ThreadPoolExecutor(threads) as pool:
        found = dict(zip(jobs, pool.map(digest, jobs), strict=True))
    assert gc.isenabled()
    return found


def in_fresh_process(jobs, seed, threads):
    environment = os.environ | {"PYTHONHASHSEED": str(seed)}
    command = [sys.executable, __file__, str(seed), str(threads), *jobs]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=600)
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)


@pytest.mark.parametrize(
    ("count", "seeds"),
    [
        (2, 1),
        pytest.param(4, 20, marks=pytest.mark.thorough, id="often"),
        pytest.param(None, 1, marks=pytest.mark.thorough, id="the corpus"),
    ],
)
def test_threads_order_and_hash_seeds_change_nothing_from_the_first_call_on(count, seeds):
    jobs = smallest(count)
    expected = in_fresh_process(jobs, 0, threads=1)
    for seed in range(1, seeds + 1):
        assert in_fresh_process(jobs, seed, threads=8) == expected


def test_threads_may_ask_one_program_for_its_text():
    text = source("sgemm_tiled", "gfx1100")
    program, start = lanemask.compile(text, "gfx1100"), threading.Barrier(4)
    with ThreadPoolExecutor(4) as pool:
        texts = set(pool.map(lambda _: (start.wait(), program.text)[1], range(4)))
    assert texts == {lanemask.compile(text, "gfx1100").text}


def test_a_pause_that_ends_while_another_begins_leaves_the_collector_on(monkeypatch):
    first, is_enabled = CollectorPause(), gc.isenabled
    first.__enter__()
    monkeypatch.setattr(gc, "isenabled", lambda: (is_enabled(), first.__exit__(None, None, None))[0])
    with CollectorPause():
        pass
    assert is_enabled()


@pytest.mark.parametrize("text", ["", "nonsense"])
@pytest.mark.parametrize("switch", [gc.enable, gc.disable])
def test_the_collector_is_left_as_it_was(switch, text):
    switch()
    try:
        with suppress(lanemask.Error):
            lanemask.compile(text, "sm_90")
        assert gc.isenabled() == (switch is gc.enable)
    finally:
        gc.enable()


MODULE = """
%record{n} = type {{ i32, [{n} x i16] }}
@table{n} = addrspace(1) global {{ [{n} x i8], [{n} x %record{n}] }} zeroinitializer
@rows{n} = addrspace(1) global {{ [2 x [{n} x float]], i8 }} zeroinitializer
declare void @unused{n}([{n} x i32], i{bits})

define {convention} void @kernel{n}(ptr addrspace(1) %out{n}) "key{n}"="{n}" "amdgpu-max-num-workgroups"="{n},1,1" {{
  %at{n} = getelementptr %record{n}, ptr addrspace(1) @table{n}, i32 1, i32 1, i32 {n}
  %value{n} = load i32, ptr addrspace(1) %at{n}
  %product = mul i32 %value{n}, {n}
  store i32 %product, ptr addrspace(1) %out{n}, !note{n} !{{!"{n}"}}
  {mistake}
  ret void
}}
{declaration}
"""
MISTAKES = (
    ("nonsense{n}", ""),
    ("%early = add i32 %late, {n}\n%late = add i32 %early, 1", ""),
    ("call void @llvm.{vendor}.unknown{n}()", "declare void @llvm.{vendor}.unknown{n}()"),
    ("%m = call i32 @llvm.{vendor}.mfma.k{n}(i32 0)", "declare i32 @llvm.{vendor}.mfma.k{n}(i32)"),
    ('call void asm sideeffect "v_unknown{n} v0", "{{r{n}}}"(i32 0)', ""),
)


def compile_another(number):
    """No two modules have the same names, types and constants. Every third is refused."""
    target = TARGETS[number // 3 % len(TARGETS)]
    vendor, convention = ("nvvm", "ptx_kernel") if target == "sm_90" else ("amdgcn", "amdgpu_kernel")
    is_wrong = number % 3 == 0
    mistake, declaration = MISTAKES[number // 15 % len(MISTAKES)] if is_wrong else ("", "")
    template = MODULE.replace("{mistake}", mistake).replace("{declaration}", declaration)
    text = template.format(n=number, bits=number % 64 + 1, vendor=vendor, convention=convention)
    if is_wrong:
        with pytest.raises(lanemask.Error):
            lanemask.compile(text, target, name=f"{number}.ll")
    else:
        program = lanemask.compile(text, target, name=f"{number}.ll")
        assert number % 2 or f"kernel{number}" in program.text


def test_a_type_in_use_stays_the_only_one_of_its_kind_while_others_are_forgotten():
    def nested(count):
        return types.function(types.VOID, [types.struct([types.array(types.vector(types.I8, 3), count), types.PTR])])

    held, before = [nested(count) for count in range(10)], blocks_held()
    for count in range(10, 10_000):
        assert nested(count).parameters[0].fields[0].count == count
    assert all(nested(count) is type for count, type in enumerate(held))
    assert blocks_held() - before < 30_000  # a tenth of what they took


def blocks_held():
    gc.collect()
    return sys.getallocatedblocks()


@pytest.mark.thorough
def test_ten_thousand_different_modules_leave_no_memory_behind():
    warm, calls = 3000, 10_000  # by then, the caches that have a bound have reached it
    for number in range(1, warm):
        compile_another(number)
    before = blocks_held()
    for number in range(warm, warm + calls):
        compile_another(number)
    assert blocks_held() - before < calls  # less than one object for each


@pytest.mark.parametrize("target", ["gfx1100", "sm_90"])
def test_the_same_module_leaves_no_memory_behind(target):
    text, calls, held = source("saxpy", target), 20, []
    for _ in range(4):
        for _ in range(calls):
            assert lanemask.compile(text, target).text
        held.append(blocks_held())
    assert min(after - before for before, after in pairwise(held)) < calls  # pytest's own threads allocate too


if __name__ == "__main__":
    print(json.dumps(digests(sys.argv[3:], int(sys.argv[1]), int(sys.argv[2]))))
