"""What a worker does with a seed: generate the kernel, run its IR, compile it, and run the final code."""

from dataclasses import dataclass, field
from typing import Final

from lanemask.core.collector import CollectorPause
from lanemask.core.passes import Form, Pass
from lanemask.ir.opcodes import OPCODE_NAMES, Op
from lanemask.mir.manager import run_pipeline
from lanemask.mir.model import Module
from lanemask.runtime.programs import LoadedProgram, load_compiled, load_ir
from lanemask.validate.failures import Compiler, Failure
from lanemask.validate.generate.kernels import Case, generate
from lanemask.validate.llc import Pipeline
from lanemask.validate.report import EMISSION
from lanemask.validate.subject import Subject

# Every so many kernels are checked after each pass, for a later pass may hide what an earlier one broke.
_THOROUGH_EVERY: Final = 100
_NAME: Final = "kernel.ll"


@dataclass(frozen=True)
class Finding:
    seed: int
    compiler: Compiler
    case: Case
    failure: Failure


@dataclass
class Harvest:
    """From some seeds. `rules` are the pairs of an operation and a type that instruction selection met."""

    seeds: range
    findings: list[Finding] = field(default_factory=list)
    opcodes: set[str] = field(default_factory=set)
    rules: set[str] = field(default_factory=set)
    unchecked: int = 0  # kernels whose code from llc the emulator does not model


def try_seeds(seeds: range, target: str, llc: str) -> Harvest:
    with CollectorPause():  # one collection for a batch costs much less than the many that would come by themselves
        return _try_seeds(seeds, target, llc)


def _try_seeds(seeds: range, target: str, llc: str) -> Harvest:
    harvest = Harvest(seeds)
    for seed in seeds:
        case = generate(seed, target)
        compiler = Compiler(target, case.features, case.optimize or bool(llc), llc)
        subject = compiler.subject(case.text, _NAME)
        problem = _compare(compiler, subject, case, harvest)
        if not problem and (llc or seed % _THOROUGH_EVERY != _THOROUGH_EVERY - 1):
            continue
        failure = compiler.failure(subject, case.launch)
        if failure is None and problem:
            failure = Failure(EMISSION, "`check` does not repeat it", account=problem)
        if failure is not None and llc and not failure.is_wrong:
            harvest.unchecked += 1
        elif failure is not None:
            harvest.findings.append(Finding(seed, compiler, case, failure))
    return harvest


def _compare(compiler: Compiler, subject: Subject, case: Case, harvest: Harvest) -> str:
    """What is wrong with the final code, if anything. A check then finds out more."""
    try:
        module = subject.read()
        wanted = case.launch.run(load_ir(module.source))
        if compiler.llc:
            harvest.rules |= _operations(module)
            program = Pipeline(subject, compiler.llc, compiler.features).final_code()
        else:
            program = _compile(subject, module, harvest)
        found = case.launch.run(program)
    except Exception as error:
        return str(error) or repr(error)
    return "" if all(found[name].tobytes() == array.tobytes() for name, array in wanted.items()) else "results differ"


def _compile(subject: Subject, module: Module, harvest: Harvest) -> LoadedProgram:
    def observe(step: Pass, module: Module) -> None:
        if step.gives & Form.MACHINE:
            harvest.rules |= _operations(module)

    backend = subject.compilation.backend
    run_pipeline(backend.pipeline, module, observe)
    harvest.opcodes |= {each.opcode.name for function in module.functions for each in function.instructions()}
    return load_compiled(backend.emit(module), _NAME)


def _operations(module: Module) -> set[str]:
    found = set()
    for function in module.source.definitions():
        for instruction in function.instructions():
            name = instruction.intrinsic or OPCODE_NAMES[instruction.opcode]
            is_told_by_operand = Op.TRUNC <= instruction.opcode <= Op.FCMP or instruction.opcode == Op.STORE
            found.add(
                f"{name} {instruction.operands[0].type.text + ' ' if is_told_by_operand else ''}{instruction.type}"
            )
    return found
