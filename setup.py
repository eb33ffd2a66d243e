"""Compiles the wheel with mypyc. An editable install, or one with LANEMASK_PURE=1, runs the same source interpreted."""

import os
import sys
import sysconfig
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

from setuptools import Distribution, Extension, setup
from setuptools.command.build import build
from setuptools.command.build_ext import build_ext
from setuptools.errors import BaseError, CCompilerError

PACKAGE = Path("src/lanemask")
# What spends its time in NumPy or in start-up, or is not on the way from IR to code, gains nothing for the build time.
INTERPRETED = (
    "api.py",
    "core/reproducer.py",
    "core/workers.py",
    "core/errors.py",  # the runtime subclasses Error, which it could not do to a compiled class
    "cli/",
    "triton/",
    "tinygrad/",
    "pytest_plugin/",
    "validate/",
    "runtime/",
    "mir/text/",
    "amdgpu/isa/assembler/",
    "amdgpu/isa/decoder.py",
    "amdgpu/isa/expressions.py",
    "amdgpu/isa/operand_parser.py",
    "amdgpu/isa/parser.py",
)
COMPILED_EVEN_SO = (
    *(f"cli/{name}.py" for name in ("compile", "files", "main", "options", "status")),  # start-up counts
    *(f"mir/text/{name}.py" for name in ("printer", "body_printer", "words")),  # `check` prints every stage
)
WHOLE_PROGRAM = ("-flto=auto", "-fno-plt")  # inlines mypyc's helpers, and small functions across modules
PROBE = "#include <Python.h>\nPyMODINIT_FUNC PyInit_probe(void) { return NULL; }\n"
NO_COMPILER = """
lanemask is compiled as it is installed, and this machine cannot build a Python extension:

    {cause}

Either install a C compiler and Python's headers (on Debian: apt install gcc python3-dev), or run the same command with
LANEMASK_PURE=1 in its environment:

    LANEMASK_PURE=1 pip install .

That gives pure Python, which writes the same code more slowly.
"""


class ExactBuild(build):
    """The wheel takes whatever lies in the build folder, where a module of an earlier build would hide its source."""

    def run(self):
        super().run()
        commands = map(self.get_finalized_command, self.get_sub_commands())
        outputs = {Path(output).resolve() for command in commands for output in command.get_outputs()}
        for path in Path(self.build_lib, PACKAGE.name).rglob("*"):
            if path.is_file() and path.resolve() not in outputs:
                path.unlink()


class ParallelBuild(build_ext):
    """mypyc makes one extension of many C files, which setuptools would compile one after another."""

    def build_extensions(self):
        compile_serially = self.compiler.compile

        def compile_in_parallel(sources, **options):
            with ThreadPoolExecutor(os.cpu_count()) as pool:
                return list(pool.map(lambda source: compile_serially([source], **options)[0], sources))

        self.compiler.compile = compile_in_parallel
        super().build_extensions()


def require_c_compiler():
    """Asked first, since mypyc works for a minute before it calls one."""
    with TemporaryDirectory() as folder:
        Path(folder, "probe.c").write_text(PROBE)
        probe = Distribution({"ext_modules": [Extension("probe", [os.path.join(folder, "probe.c")])]})
        command = probe.get_command_obj("build_ext")
        command.build_lib = command.build_temp = folder
        try:
            probe.run_command("build_ext")
        except (BaseError, CCompilerError, OSError) as cause:
            sys.exit(NO_COMPILER.format(cause=cause))


def extensions():
    if "bdist_wheel" not in sys.argv or os.environ.get("LANEMASK_PURE", "") not in ("", "0"):
        return []
    require_c_compiler()
    from mypyc.build import mypycify

    plain_packages = [path for path in PACKAGE.glob("*/**/__init__.py") if " import " not in path.read_text("utf-8")]
    names = sorted(path.relative_to(PACKAGE).as_posix() for path in [*PACKAGE.rglob("[!_]*.py"), *plain_packages])
    modules = [str(PACKAGE / name) for name in names if name in COMPILED_EVEN_SO or not name.startswith(INTERPRETED)]
    arguments = ["--config-file=scripts/mypyc.ini", *modules]
    built = mypycify(arguments, opt_level="2", debug_level="0", multi_file=True, group_name="lanemask")
    if "gcc" in os.environ.get("CC", sysconfig.get_config_var("CC") or "") and sys.platform == "linux":
        built[0].extra_compile_args = [*built[0].extra_compile_args, *WHOLE_PROGRAM]
        built[0].extra_link_args = [*WHOLE_PROGRAM, "-O2", "-g0"]
    return built


setup(ext_modules=extensions(), cmdclass={"build": ExactBuild, "build_ext": ParallelBuild})
