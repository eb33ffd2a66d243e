"""Gives every LDS variable its address.

A variable that a callable function names has one address in the whole module, and these come first, behind any
whose address is given. Each kernel then packs its own behind those that it can reach, and behind the bytes that its
`"amdgpu-lds-size"` says are given out already. Dynamic LDS, declared with no size, begins where the static part ends.
"""

from lanemask.amdgpu.abi import is_entry
from lanemask.amdgpu.attributes import attribute_integer
from lanemask.amdgpu.call_graph import CallGraph
from lanemask.ir.constants import Constant, Undefined
from lanemask.ir.layout import align_up
from lanemask.ir.model import Function, Global, Variable


class LdsLayout:
    def __init__(self, calls: CallGraph) -> None:
        self._shared: dict[Global, int] = {}
        self._own: dict[Function, dict[Global, int]] = {}
        self.sizes = {  # of each kernel's static part
            function: attribute_integer(function, "amdgpu-lds-size", 0)
            for function in calls.needs
            if is_entry(function)
        }
        if calls.has_lds:
            self._place(calls)

    def address(self, variable: Global, function: Function) -> int:
        address = self._shared.get(variable)
        return self._own[function][variable] if address is None else address

    def _place(self, calls: CallGraph) -> None:
        fixed = {each: None for needs in calls.needs.values() for each in needs.lds if _fixed_address(each) >= 0}
        _pack(list(fixed | calls.lds_of_callees), 0, self._shared)
        reached = {
            function: list(needs.lds | calls.lds_of_callees if needs.calls_unknown_code else needs.lds)
            for function, needs in calls.needs.items()
            if is_entry(function)
        }
        for kernel, variables in reached.items():
            ends = [self._shared[each] + _size(each) for each in variables if each in self._shared]
            start = max([self.sizes[kernel], *ends])
            self._own[kernel] = {}
            self.sizes[kernel] = _pack(
                [each for each in variables if each not in self._shared], start, self._own[kernel]
            )
        self._place_dynamic([each for each in calls.lds_of_callees if not _size(each) and each not in fixed], reached)

    def _place_dynamic(self, of_callees: list[Variable], reached: dict[Function, list[Variable]]) -> None:
        dynamic = {kernel: [each for each in variables if not _size(each)] for kernel, variables in reached.items()}
        # A callee has one address for its dynamic LDS, so all kernels that reach it must end their static part there.
        sharing = [kernel for kernel, variables in dynamic.items() if set(variables) & set(of_callees)]
        alignment = max([1] + [_alignment(each) for kernel in sharing for each in dynamic[kernel]])
        common_start = align_up(max([0] + [self.sizes[kernel] for kernel in sharing]), alignment)
        for kernel in sharing:
            self.sizes[kernel] = common_start
        for variable in of_callees:
            self._shared[variable] = common_start
        for kernel, variables in dynamic.items():
            self.sizes[kernel] = align_up(self.sizes[kernel], max([1] + [_alignment(each) for each in variables]))
            for variable in variables:
                self._own[kernel][variable] = self.sizes[kernel]


def _pack(variables: list[Variable], start: int, addresses: dict[Global, int]) -> int:
    """Place the static variables, the most aligned first, and return where they end."""
    for variable in variables:
        if _fixed_address(variable) >= 0:
            start = max(start, _fixed_address(variable) + _size(variable))
    for variable in sorted(variables, key=_alignment, reverse=True):
        if variable.initializer is not None and not isinstance(variable.initializer, Undefined):
            raise variable.error("LDS cannot be initialised: its initialiser must be undef or poison")
        if _fixed_address(variable) >= 0:
            addresses[variable] = _fixed_address(variable)
        elif _size(variable):
            addresses[variable] = align_up(start, _alignment(variable))
            start = addresses[variable] + _size(variable)
    return start


def _fixed_address(variable: Variable) -> int:
    """-1 unless `!absolute_symbol` gives one."""
    bounds = variable.metadata.get("absolute_symbol")
    first = bounds.operands[0] if bounds is not None and bounds.operands else None
    return first.bits if isinstance(first, Constant) else -1


def _size(variable: Variable) -> int:
    return variable.module.layout.size(variable.value_type)


def _alignment(variable: Variable) -> int:
    return variable.align or variable.module.layout.align(variable.value_type)
