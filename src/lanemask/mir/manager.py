"""The kinds of machine pass, and the loop that runs a pipeline."""

from collections.abc import Callable
from typing import Final

from lanemask.core.errors import Error, Location, internal_error
from lanemask.core.passes import Form, Pass
from lanemask.ir.passes.kinds import FunctionPass, ModulePass
from lanemask.mir.model import Function, Module

Observer = Callable[[Pass, Module], None]
_MACHINE_FORMS: Final = {
    Form.SSA: "code in SSA form",
    Form.ALLOCATED: "code without virtual registers",
    Form.MOVABLE: "code whose waits are not placed yet",
}


class MachinePass(Pass):
    """Runs on each machine function."""

    def __init__(
        self,
        name: str,
        run: Callable[[Function], None],
        needs: int = 0,
        gives: int = 0,
        ends: int = 0,
        optional: bool = False,
    ) -> None:
        super().__init__(name, needs | Form.MACHINE, gives, ends, optional)
        self.run = run


class MachineModulePass(Pass):
    """Runs on all the machine functions together."""

    def __init__(self, name: str, run: Callable[[Module], None], needs: int, gives: int, ends: int) -> None:
        super().__init__(name, needs | Form.MACHINE, gives, ends, False)
        self.run = run


class SelectionPass(Pass):
    """Fills `module.functions` from the IR."""

    def __init__(self, name: str, run: Callable[[Module], None], needs: int) -> None:
        super().__init__(name, needs | Form.IR, Form.MACHINE | Form.SSA | Form.MOVABLE, Form.IR, False)
        self.run = run


def run_pass(step: Pass, module: Module) -> None:
    try:
        _dispatch(step, module)
    except (Error, MemoryError):
        raise
    except Exception as cause:
        raise internal_error(f"the pass {step.name}", cause, Location(module.source.source.name)) from cause


def _dispatch(step: Pass, module: Module) -> None:
    if isinstance(step, ModulePass):
        step.run(module.source)
    elif isinstance(step, FunctionPass):
        for definition in module.source.definitions():
            step.run(definition)
    elif isinstance(step, SelectionPass):
        step.run(module)
        for function in module.functions:
            function.form = step.gives
    elif isinstance(step, MachineModulePass):
        step.run(module)
        for function in module.functions:
            function.form = function.form & ~step.ends | step.gives
    elif isinstance(step, MachinePass):
        for function in module.functions:
            if function.blocks:  # a MIR file may have a function whose code is not selected yet
                step.run(function)
            function.form = function.form & ~step.ends | step.gives
            if step.needs & Form.SSA and function.registers:  # a file without virtual registers has both forms
                function.form &= ~Form.ALLOCATED


def check_form(step: Pass, module: Module) -> None:
    """For a pass that runs outside its pipeline, on code from a file."""
    if step.needs & Form.IR and module.functions:
        raise module.functions[0].source.error(f"{step.name} takes IR, and @{module.functions[0].name} is machine code")
    if step.needs & Form.MACHINE and not module.functions and module.source.definitions():
        definition = module.source.definitions()[0]
        raise definition.error(f"{step.name} takes machine code, and @{definition.name} has only IR")
    for function in module.functions:
        for form, meaning in _MACHINE_FORMS.items():
            if step.needs & form & ~function.form:
                raise function.source.error(f"{step.name} needs {meaning}, which @{function.name} is not")


def scheduled(pipeline: list[Pass], module: Module) -> list[Pass]:
    """Without the optional passes that are switched off, as all are at -O0."""
    options = module.target.options
    return [step for step in pipeline if not step.optional or (options.optimize and step.name not in options.disabled)]


def run_pipeline(pipeline: list[Pass], module: Module, observer: Observer | None = None) -> None:
    """`observer` sees the module after each."""
    for step in scheduled(pipeline, module):
        run_pass(step, module)
        if observer is not None:
            observer(step, module)
