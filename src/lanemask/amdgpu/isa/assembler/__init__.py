"""AMDGCN assembly, ours or llc's, to a loadable code object.

One pass places every statement. Whatever needs an address, or a `.set` further down, is finished after it. Of the
debug information only `.file` and `.loc` are kept; sections that are not loaded are skipped.
"""

from lanemask.amdgpu.isa.assembler.statements import assemble

__all__ = ["assemble"]
