"""A launch that a person asked for, unlike those of a check or a fuzzer: it is profiled, shown and explained."""

import math
from dataclasses import replace

from lanemask.core.errors import Error, internal_error
from lanemask.runtime import progress
from lanemask.runtime.dispatch import Stats
from lanemask.runtime.faults import Fault
from lanemask.runtime.profiling import recorder
from lanemask.runtime.programs import LoadedProgram
from lanemask.runtime.races import other_access
from lanemask.runtime.request import Request

launches = 0  # in the emulator, since the process began


def run_attended(program: LoadedProgram, request: Request, device: str, *, saves_crash: bool = True) -> Stats | None:
    global launches
    if device != "emulator":
        return program.run(request, device)
    launches += 1
    watcher = recorder(request.kernel)
    with progress.shown(request.kernel, math.prod(request.grid)) as advance:
        request = replace(request, watcher=watcher, progress=advance)
        try:
            stats = program.run(request)
        except Fault as fault:
            if fault.facts.rival and fault.other is None:
                fault.other = other_access(program, request, fault)
            raise fault.with_traceback(None) from None  # the executor's frames would bury the report
        except (Error, MemoryError, OSError):  # the last from a `printf`
            raise
        except Exception as cause:
            from lanemask.runtime.crash import save_launch

            error = internal_error("the emulator", cause)
            if saves_crash:
                kernel = program.signatures[request.kernel].name
                save_launch(error, program.ptx or program.binary, replace(request, kernel=kernel))
            raise error from cause
    if watcher is not None:
        watcher.finish()
    return stats
