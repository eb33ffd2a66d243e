"""Writes the launch files that `launch_file.py` reads."""

import json

from lanemask.runtime.request import Pointer, Request, Value


def launch_text(request: Request, data_name: str, ignored: list[str], target: dict[str, str]) -> bytes:
    """It expects nothing. Pointers are to the starts of their buffers, whose arrays it looks for in `data_name`."""
    members = {
        "kernel": request.kernel,
        **target,
        "grid": request.grid,
        "block": request.block,
        "shared_bytes": request.shared_bytes,
        "data": data_name,
        "args": [_argument(argument) for argument in request.arguments],
        "ignore": ignored,
    }
    lines = [f"  {json.dumps(key)}: {json.dumps(value)}" for key, value in members.items()]
    return ("{\n" + ",\n".join(lines) + "\n}\n").encode()


def _argument(argument: Pointer | Value) -> dict[str, object]:
    if isinstance(argument, Pointer):
        return {"null": True} if argument.buffer is None else {"buffer": argument.buffer.name}
    if argument.kind == "integer" and len(argument.data) in (1, 2, 4, 8):
        return {f"i{8 * len(argument.data)}": int.from_bytes(argument.data, "little")}
    return {"bytes": argument.data.hex()}
