"""The YAML between `.amdgpu_metadata` and its end."""

import re
from typing import Final

import yaml

from lanemask.core.errors import Source
from lanemask.mir.text.yaml_values import read_yaml

_YAML_INTEGER: Final = re.compile(r"-?[1-9][0-9]{0,17}|0|0x[0-9a-fA-F]{1,16}")


def read_metadata(source: Source, start: int, end: int) -> dict[str, object]:
    document = read_yaml(source, start, end, _scalar)
    if not isinstance(document, dict):
        raise source.error(start, "the metadata must be a YAML mapping")
    return document


def _scalar(scalar: yaml.ScalarEvent) -> object:
    """As LLVM reads it: a number or a boolean if it looks like one, unless it is tagged `!str`."""
    text = str(scalar.value)
    if scalar.tag != "!str" and _YAML_INTEGER.fullmatch(text):
        return int(text, 0)
    return text == "true" if scalar.tag != "!str" and text in ("true", "false") else text
