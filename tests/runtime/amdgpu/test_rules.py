"""What the emulator refuses that a GPU would run, and the correct code that comes closest to it."""

import amdgpu_kernels as kernels
import numpy as np
import pytest
from amdgpu_kernels import Snippet

from lanemask.runtime.faults import Fault

LOAD_3, LOAD_4 = (f"global_load_dword v{number}, v1, s[12:13] | " for number in (3, 4))
VM, LGKM = "s_waitcnt vmcnt(0) | ", "s_waitcnt lgkmcnt(0) | "
SCALAR_LOAD = "s_load_dword s20, s[12:13], 0 | "
OWN_LDS = "ds_write_b32 v2, v10 | "
OWN_LDS_BY_FLAT = (
    "s_mov_b64 s[20:21], src_shared_base | v_mov_b32 v5, v2 | v_mov_b32 v6, s21 | flat_store_dword v[5:6], v10 | "
)
OTHERS_LDS = f"v_xor_b32 v3, 512, v2 | ds_read_b32 v20, v3 | {LGKM}"
FLAT_LOAD = "v_mov_b32 v5, s12 | v_mov_b32 v6, s13 | flat_load_dword v3, v[5:6] | "
SCRATCH = "s_add_u32 s0, s0, s9 | s_addc_u32 s1, s1, 0 | "
FIRST_WAVE_SKIPS = "v_readfirstlane_b32 s20, v0 | s_cmp_eq_u32 s20, 0 | s_cbranch_scc1 1f | "
ALL_ON = "s_mov_b32 exec_lo, -1 | "
HALF_DEFINED = "v_mov_b32_sdwa v3, v10 dst_sel:WORD_0 dst_unused:UNUSED_PRESERVE | "
THROUGH_SCRATCH = f"{SCRATCH}buffer_store_dword v3, off, s[0:3], 0 | buffer_load_dword v4, off, s[0:3], 0 | {VM}"
THROUGH_LDS = f"ds_write_b32 v2, v3 | ds_read_b32 v4, v2 | {LGKM}"
STORED, STORE = "an uninitialised value is stored to global memory", "global_store_dwordx4"

# The code, part of the cause, the instruction blamed, its wave and its lane. v29 and s40 are never written.
BROKEN = [
    (f"{LOAD_3}v_mov_b32 v20, v3", "v3 is read before a wait on vmcnt", "v_mov_b32", 0, None),
    (f"{LOAD_3}v_mov_b32 v3, 0", "v3 is overwritten before", "v_mov_b32", 0, None),
    (f"{LOAD_3}{LOAD_4}s_waitcnt vmcnt(1) | v_not_b32 v20, v4", "its load, 0x.*global_load_dword v4", "v_not", 0, None),
    (
        f"{LOAD_3}global_store_dword v2, v0, s[14:15] | s_waitcnt vmcnt(1) | v_not_b32 v20, v3",
        "vmcnt",
        "v_not",
        0,
        None,
    ),
    (f"{LOAD_3}s_waitcnt_vscnt null, 0 | {LGKM}v_not_b32 v20, v3", "vmcnt", "v_not", 0, None),
    (f"{LOAD_3}ds_read_b32 v3, v2", "v3 is overwritten before", "ds_read", 0, None),
    (
        f"{SCALAR_LOAD}{OWN_LDS}s_waitcnt lgkmcnt(1) | s_not_b32 s21, s20",
        "s20 is read before a wait on lgkm",
        "s_not",
        0,
        None,
    ),
    (f"{SCALAR_LOAD}{SCALAR_LOAD}s_nop 0", "s20 is overwritten", "s_load", 0, None),
    (f"ds_read_b32 v3, v2 | {SCALAR_LOAD}s_waitcnt lgkmcnt(1) | v_not_b32 v20, v3", "lgkmcnt", "v_not", 0, None),
    (f"{FLAT_LOAD}{VM}v_not_b32 v20, v3", "lgkmcnt", "v_not", 0, None),
    (f"{FLAT_LOAD}{LGKM}v_not_b32 v20, v3", "vmcnt", "v_not", 0, None),
    (f"{FIRST_WAVE_SKIPS}{LOAD_3}1: v_not_b32 v20, v3", "v3 is read", "v_not", 1, None),
    (f"{LOAD_3}{FIRST_WAVE_SKIPS}{LOAD_4}1: s_waitcnt vmcnt(1) | v_not_b32 v20, v3", "v3 is read", "v_not", 0, None),
    (f"{OWN_LDS}s_barrier | {OTHERS_LDS}", "race.*no wait for .*ds_write_b32", "ds_read", 0, 0),
    (f"{OWN_LDS}{LGKM}{OTHERS_LDS}", "race at byte 512", "ds_read", 0, 0),
    (
        f"v_mov_b32 v3, 0 | ds_write_b32 v3, v3 | {LGKM}s_barrier | ds_add_u32 v3, v0 | ds_read_b32 v4, v3",
        "race",
        "ds_read",
        0,
        0,
    ),
    ("global_load_dword v3, v1, s[12:13] offset:32", "offset 2048 is outside buffer b0", "global_load", 1, 31),
    ("s_load_dword s20, s[12:13], 2048", "outside buffer b0", "s_load", 0, None),
    ("s_load_dword s20, s[12:13], 2", "not a multiple of 4", "s_load", 0, None),
    ("global_atomic_add v1, v0, s[12:13] offset:2", "not aligned", "global_atomic", 0, 0),
    ("v_mov_b32 v3, 0 | global_store_dword v3, v3, s[4:5]", "arguments, which is read-only", "global_store", 0, 0),
    ("s_getpc_b64 s[20:21] | global_store_dword v20, v0, s[20:21]", "code, which is read-only", "global_store", 0, 0),
    ("ds_write_b32 v2, v0 offset:16", "outside the 1024 bytes of shared memory", "ds_write", 1, 31),
    (f"{SCRATCH}buffer_store_dword v0, v0, s[0:3], 0 offen", "outside the 64 bytes of private", "buffer_store", 1, 29),
    ("buffer_store_dword v0, off, s[0:3], 0", "this wave's scratch", "buffer_store", 1, None),
    ("v_mov_b32 v3, 0 | scratch_store_dword v3, v0, off", "flat_scratch was never set up", "scratch_store", 0, 0),
    ("v_mov_b32 v30, 0", "v30 is beyond the 30 VGPRs", "v_mov", 0, None),
    (Snippet("v_mov_b32 v24, 0", {"next_free_vgpr": 24}), "v24 is beyond the 24 VGPRs", "v_mov", 0, None),
    ("s_mov_b64 s[48:49], 0", "s4[89] is beyond the 48 SGPRs", "s_mov", 0, None),
    ("s_mov_b32 m0, 9 | v_movreld_b32 v21, v0", "v30 is beyond", "v_movreld", 0, None),
    (f"{FIRST_WAVE_SKIPS}s_barrier | s_endpgm | 1: s_barrier", "never reaches the barrier", "s_barrier", 0, None),
    (f"v_cmpx_ne_u32 39, v0 | s_barrier | {ALL_ON}{OWN_LDS}", "live, but never reached", "s_barrier", 1, 7),
    (f"v_cmpx_ne_u32 39, v0 | s_barrier | {ALL_ON}{OWN_LDS_BY_FLAT}", "live, but never reached", "s_barrier", 1, 7),
    (f"{FIRST_WAVE_SKIPS}s_barrier | 1: {OWN_LDS}", "live, but never reached", "s_barrier", 0, 0),
    (f"{FIRST_WAVE_SKIPS}s_branch 2f | 1: {OWN_LDS}s_endpgm | 2: s_barrier | s_branch 1b", "live", "s_barrier", 0, 0),
    (f"v_cmpx_ne_u32 39, v0 | v_mov_b32 v3, 0 | {ALL_ON}v_mov_b32 v20, v3", STORED, STORE, 1, 7),
    ("global_load_dword v3, v29, s[12:13]", "decides an address", "global_load", 0, 0),
    ("s_cmp_eq_u32 s40, 0 | s_cbranch_scc1 0", "decides a branch", "s_cbranch", 0, None),
    ("s_setpc_b64 s[40:41]", "decides a branch", "s_setpc", 0, None),
    ("s_and_b32 s20, s40, 8 | s_andn2_b32 exec_lo, exec_lo, s20 | v_mov_b32 v3, 0", "in exec", "v_mov", 0, 3),
    ("global_atomic_add v1, v29, s[12:13]", "operand is uninitialised", "global_atomic", 0, 0),
    (f"{HALF_DEFINED}v_lshrrev_b32 v20, 9, v3", STORED, STORE, 0, 0),
    (f"{HALF_DEFINED}v_add_f32 v4, v3, v3 | v_and_b32 v20, 1, v4", STORED, STORE, 0, 0),
    (f"{HALF_DEFINED}{THROUGH_SCRATCH}v_mov_b32 v20, v4", STORED, STORE, 0, 0),
    (f"{HALF_DEFINED}{THROUGH_LDS}v_mov_b32 v20, v4", STORED, STORE, 0, 0),
    ("v_and_b32 v3, 1, v29 | v_add_nc_u32 v3, 0xff, v3 | v_lshrrev_b32 v20, 8, v3", STORED, STORE, 0, 0),
    ("v_writelane_b32 v3, s40, 1 | v_readlane_b32 s20, v3, 1 | v_mov_b32 v20, s20", STORED, STORE, 0, 0),
    ("s_and_b32 s20, s40, 16 | v_cndmask_b32 v20, 0, 1, s20", STORED, STORE, 0, 4),
    ("v_mad_u64_u32 v[20:21], null, v0, v0, v[28:29]", STORED, STORE, 0, 0),
    (f"ds_read_b32 v20, v2 | {LGKM}", STORED, STORE, 0, 0),
    ("1: s_branch 1b", "step limit of 500", "s_branch", 0, None),
    ("s_trap 2", "traps", "s_trap", 0, None),
    ("s_sendmsg 1", "does not model s_sendmsg", "s_sendmsg", 0, None),
    ("buffer_load_format_x v3, off, s[0:3], 0", "does not model buffer_load_format_x", "buffer_load_format", 0, None),
    ("ds_write_b32 v2, v0 gds", "does not model ds_write_b32 with gds", "ds_write", 0, None),
    ("s_setpc_b64 s[12:13]", "where there is no code", "s_setpc", 0, None),
]

SOUND = [
    f"{LOAD_3}{LOAD_4}s_waitcnt vmcnt(1) | v_not_b32 v20, v3",
    f"{LOAD_3}{LOAD_3}{VM}v_not_b32 v20, v3",
    f"{LOAD_3}{FIRST_WAVE_SKIPS}{LOAD_4}1: {LOAD_4}s_waitcnt vmcnt(1) | v_not_b32 v20, v3",
    f"{OWN_LDS}ds_read_b32 v20, v2 | {SCALAR_LOAD}{OWN_LDS}s_waitcnt lgkmcnt(1)",
    f"{OWN_LDS}{LGKM}s_barrier | {OTHERS_LDS}",
    f"{OWN_LDS}s_barrier | ds_read_b32 v20, v2 | {LGKM}",
    f"v_mov_b32 v3, 0 | ds_write_b32 v3, v3 | {LGKM}s_barrier | ds_add_u32 v3, v0 | "
    f"ds_read_b32 v4, v3 | {LGKM}ds_cmpst_b32 v3, v4, v0",
    f"{FIRST_WAVE_SKIPS}s_barrier | 1: s_nop 0",
    f"{FIRST_WAVE_SKIPS}s_barrier | {OWN_LDS}s_branch 2f | 1: {OWN_LDS}2: s_nop 0",
    f"s_mov_b32 s21, 2 | 2: {OWN_LDS}{LGKM}{FIRST_WAVE_SKIPS}s_barrier | s_add_i32 s21, s21, -1 | "
    "s_cmp_lg_u32 s21, 0 | s_cbranch_scc1 2b | 1: s_nop 0",
    f"v_cmpx_ne_u32 39, v0 | s_barrier | {OWN_LDS}{ALL_ON}",
    "v_mov_b32 v28, 0 | v_mad_u64_u32 v[3:4], null, v0, v0, v[28:29] | v_mov_b32 v20, v3",
    f"{HALF_DEFINED}v_and_b32 v20, 0xffff, v3 | v_lshlrev_b32 v21, 16, v3 | v_or_b32 v22, 0xffff0000, v3",
    f"{HALF_DEFINED}v_perm_b32 v20, v29, v3, 0x0c0d0100 | v_bfe_i32 v21, v3, 8, 8 | v_bfi_b32 v22, 0xffff, v3, v0",
    f"{HALF_DEFINED}v_mul_lo_u32 v3, v3, v3 | v_add_nc_u32 v3, v3, v3 | v_cvt_f32_f16 v20, v3",
    f"{HALF_DEFINED}v_pk_mul_f16 v3, v3, v3 | global_store_short v2, v3, s[14:15]",
    f"{HALF_DEFINED}{THROUGH_SCRATCH}v_and_b32 v20, 0xffff, v4",
    f"{HALF_DEFINED}{THROUGH_LDS}v_and_b32 v20, 0xffff, v4",
    "v_and_b32 v3, 0xff, v29 | v_add_nc_u32 v3, 0x100, v3 | v_lshrrev_b32 v20, 8, v3",
    "s_mov_b32 s20, -1 | v_cndmask_b32 v20, v29, v0, s20",
    "v_writelane_b32 v3, s8, 1 | v_readlane_b32 s20, v3, 1 | v_mov_b32 v20, s20",
    f"v_cmpx_ne_u32 39, v0 | v_mov_b32 v3, v1 | global_load_dword v20, v3, s[12:13] | {ALL_ON}{VM}",
    "v_cmpx_ne_u32 39, v0 | v_cmp_gt_u32 vcc_lo, 9, v0 | s_andn2_b32 s20, s40, exec_lo | s_or_b32 s20, s20, vcc_lo | "
    f"s_and_saveexec_b32 s21, s20 | s_cbranch_execz 1f | v_mov_b32 v20, 1 | 1: {ALL_ON}",
    "s_trap 3",
]


@pytest.fixture(scope="module")
def program():
    return kernels.assemble([code for code, *_ in BROKEN] + SOUND)


@pytest.mark.parametrize("index", range(len(BROKEN)), ids=[cause for _, cause, *_ in BROKEN])
def test_broken(program, index):
    _, cause, instruction, wave, lane = BROKEN[index]
    with pytest.raises(Fault, match=cause) as caught:
        kernels.run(program, index, max_steps=500)
    assert f"<k{index}+0x" in caught.value.excerpt
    assert f">: {instruction}" in caught.value.excerpt
    assert (caught.value.wave, caught.value.lane) == (wave, lane)


@pytest.mark.parametrize("index", range(len(SOUND)))
def test_sound(program, index):
    assert kernels.run(program, len(BROKEN) + index).shape == (64, kernels.OUTPUTS)


def test_an_aligned_load_may_overhang_its_buffer_but_finds_garbage():
    code = f"s_load_dwordx4 s[12:15], s[4:5], 0 | {LGKM}s_load_dword s20, s[12:13], 0 | {LGKM}v_mov_b32 v1, s20 | "
    stores = [f"{code}global_store_{width} v0, v1, s[14:15]" for width in ("short", "dword")]
    program = kernels.assemble([Snippet(store, is_framed=False) for store in stores])
    three, out = np.uint8([1, 2, 3]), np.zeros(4, np.uint8)
    kernels.launch(program, "k0", three, out, block=1)
    assert out.tolist() == [1, 2, 0, 0]
    with pytest.raises(Fault, match=STORED):
        kernels.launch(program, "k1", three, out, block=1)
