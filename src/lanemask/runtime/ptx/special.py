"""The special registers. The emulated GPU has one multiprocessor, and clusters of one workgroup."""

from collections.abc import Callable
from typing import Final

import numpy as np

from lanemask.runtime.dispatch import MAX_BLOCK
from lanemask.runtime.floats import Array
from lanemask.runtime.threads.state import WARP_SIZE, Lanes

Reader = Callable[[Lanes], Array | int]


def _along(axis: int) -> dict[str, Reader]:
    return {
        "tid": lambda lanes: lanes.thread_id(axis),
        "ntid": lambda lanes: lanes.batch.dispatch.block[axis],
        **dict.fromkeys(("ctaid", "clusterid"), lambda lanes: lanes.group_id(axis)),
        **dict.fromkeys(("nctaid", "nclusterid"), lambda lanes: lanes.batch.dispatch.grid[axis]),
        "cluster_ctaid": lambda _: 0,
        "cluster_nctaid": lambda _: 1,
    }


def _own_bit(lanes: Lanes) -> Array:
    return np.asarray(lanes.batch.lane_bit[lanes.index])


SPECIAL_REGISTERS: Final[dict[str, Reader]] = {
    **{f"%{name}.{letter}": read for axis, letter in enumerate("xyz") for name, read in _along(axis).items()},
    **dict.fromkeys([f"%{name}.w" for name in _along(0)], lambda _: 0),
    # Only a cooperative launch or a graph would set these.
    **dict.fromkeys([*(f"%envreg{index}" for index in range(32)), "%current_graph_exec"], lambda _: 0),
    **dict.fromkeys(("%smid", "%cluster_ctarank", "%is_explicit_cluster"), lambda _: 0),
    **dict.fromkeys(("%nsmid", "%gridid", "%cluster_nctarank"), lambda _: 1),
    **dict.fromkeys(("%clock", "%clock64", "%globaltimer", "%globaltimer_lo"), Lanes.clock),
    **dict.fromkeys(("%clock_hi", "%globaltimer_hi"), lambda lanes: lanes.clock() >> 32),
    "%laneid": lambda lanes: lanes.batch.lane[lanes.index],
    "%warpid": lambda lanes: lanes.batch.warp_in_group[lanes.index],
    "%nwarpid": lambda _: MAX_BLOCK // WARP_SIZE,
    "%lanemask_eq": _own_bit,
    "%lanemask_lt": lambda lanes: _own_bit(lanes) - 1,
    "%lanemask_le": lambda lanes: (_own_bit(lanes) << 1) - 1,
    "%lanemask_ge": lambda lanes: -_own_bit(lanes),
    "%lanemask_gt": lambda lanes: -(_own_bit(lanes) << 1),
    "%dynamic_smem_size": lambda lanes: lanes.batch.dispatch.shared_bytes,
    **dict.fromkeys(("%total_smem_size", "%aggr_smem_size"), lambda lanes: lanes.batch.shared.size),
}
