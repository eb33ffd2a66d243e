"""The layered registers against plain arrays, under random writes, copies, splits and merges."""

import numpy as np
import pytest

from lanemask.runtime.amdgpu.lanes import mask_of
from lanemask.runtime.amdgpu.layers import RegisterFile
from lanemask.runtime.amdgpu.operands import word_reader
from lanemask.runtime.amdgpu.waves import Cohort, Tally

SCALARS, VECTORS, UNWRITTEN = [0, 1], [300, 301, 302], 303


@pytest.mark.parametrize(("waves", "size"), [(1, 32), (5, 32), (3, 64), (70, 32)])
def test_a_lane_holds_what_was_last_written_to_it(waves, size):
    random = np.random.default_rng(waves)
    file = RegisterFile(waves, size)
    cohorts = [Cohort(file, file.everything, 0, 0, Tally(np.zeros(waves)), Tally(np.zeros(waves)))]
    bits = np.zeros((UNWRITTEN + 1, waves, size), np.uint32)
    undefined = ~bits

    def words(rows, columns):
        return random.integers(0, 1 << 32, (random.choice([1, rows]), random.choice([1, columns])), np.uint32)

    def assign(unit, rows, active, new, new_undefined):
        for model, values in ((bits, new), (undefined, 0 if new_undefined is None else new_undefined)):
            model[unit, rows] = np.where(active, values, model[unit, rows])

    for _ in range(900):
        cohort = cohorts.pop(random.integers(len(cohorts)))
        choice, rows = random.random(), cohort.waves
        if choice < 0.15:
            cohorts += [part for _, part in cohort.split(random.integers(0, 3, (len(rows), 1)))]
            continue
        if choice < 0.4:
            cohorts.append(cohort.merge([cohorts.pop()]) if cohorts else cohort)
            continue
        cohorts.append(cohort)
        is_scalar = random.random() < 0.3
        active = random.random((len(rows), size)) < (
            1 if is_scalar else random.choice([0.02, 0.5, 1], p=[0.6, 0.3, 0.1])
        )
        lanes = file.masked(cohort.whole, np.hsplit(mask_of(active), size // 32))
        units, columns = (SCALARS, 1) if is_scalar else (VECTORS, size)
        unit = random.choice(units)
        if choice < 0.65:
            new = words(len(rows), columns)
            shadow = words(len(rows), columns) if random.random() < 0.1 else None
            cohort.put_lanes(unit, lanes, new, shadow)
            assign(unit, rows, active, new, shadow)
        elif choice < 0.85:
            source = random.choice([*units, *units, UNWRITTEN])
            cohort.copy([(unit, source)], lanes)
            assign(unit, rows, active, bits[source, rows], undefined[source, rows])
        else:
            found, shadow = word_reader(unit)(cohort, lanes)
            wanted = undefined[unit, rows] * active
            assert (shadow is None) == (not wanted.any())
            assert shadow is None or (shadow == wanted).all()
            assert not ((found ^ bits[unit, rows]) & ~wanted)[active].any()
            assert not is_scalar or (found.shape[1] == 1 and (shadow is None or shadow.shape[1] == 1))
