"""What programs may rely on. A release may add to these lists, and may take nothing from them."""

import inspect
import pickle
from pathlib import Path

import numpy as np
import pytest

import lanemask

SAXPY = (Path(__file__).parents[2] / "examples" / "saxpy.ll").read_text()
KERNEL = [
    "name",
    "arguments",
    "scratch",
    "lds",
    "registers",
    "scalar_registers",
    "occupancy",
    "occupancy_limit",
    "spills",
    "scalar_spills",
    "code_size",
]


def launch(program, length=64):
    return lanemask.launch(program, "saxpy", 1, 64, [np.ones(length, np.float32), np.ones(64, np.float32), 2.0, 64])


def lacking(value, names):
    return [name for name in names.split() if not hasattr(value, name)]


@pytest.fixture(scope="module")
def program():
    return lanemask.compile(SAXPY, "gfx1030")


def test_the_public_names():
    assert lanemask.__all__ == ["Error", "Fault", "Kernel", "Program", "compile", "launch", "profile"]
    assert lanemask.triton.__all__ == lanemask.tinygrad.__all__ == ["activate"]
    assert all(getattr(lanemask, name).__name__ == name for name in lanemask.__all__)
    assert set(lanemask.__all__) < set(dir(lanemask))
    assert not hasattr(lanemask, "no_such_name")


@pytest.mark.parametrize(
    ("function", "signature"),
    [
        (lanemask.compile, "(text, target, features='', fp_contract='on', *, optimize=True, name='<input>', link=())"),
        (
            lanemask.launch,
            "(program, kernel, grid, block, args, *, "
            "shared_bytes=0, device='emulator', max_steps=1000000, perturb=False)",
        ),
        (lanemask.profile, "()"),
        (lanemask.Error, "(message, location=None, excerpt='')"),
        (lanemask.triton.activate, "(target=None, check=False, *, max_steps=1000000)"),
        (lanemask.tinygrad.activate, "(target=None, check=False)"),
    ],
)
def test_signatures(function, signature):
    """These are interpreted in every build, so `help` and editors can show them."""
    parameters = [each.replace(annotation=each.empty) for each in inspect.signature(function).parameters.values()]
    assert str(inspect.Signature(parameters)) == signature
    assert function.__doc__


def test_the_compiled_classes_take_their_attributes_by_position_and_by_name():
    values = dict(zip(KERNEL, ["k", [], 1, 2, 3, 4, 5, "LDS", 6, 7, 8], strict=True))
    for kernel in (lanemask.Kernel(*values.values()), lanemask.Kernel(**values)):
        assert {name: getattr(kernel, name) for name in KERNEL} == values
    assert lanemask.Kernel("k", [], 0, 0).registers is None
    values = {"target": "sm_90", "kernels": {"k": kernel}, "binary": None, "text": "PTX"}
    for program in (lanemask.Program(*values.values()), lanemask.Program(**values)):
        assert {name: getattr(program, name) for name in values} == values


def test_a_program_has_its_attributes_after_pickling_too(program):
    for each in (program, pickle.loads(pickle.dumps(program))):
        kernel = each.kernels["saxpy"]
        assert (type(each), type(kernel), each.target) == (lanemask.Program, lanemask.Kernel, "gfx1030")
        assert (each.binary[:4], "s_endpgm" in each.text) == (b"\x7fELF", True)
        assert None not in [getattr(kernel, name) for name in KERNEL]
        argument = kernel.arguments[2]
        assert (argument.name, argument.type, argument.offset, argument.size) == ("a", "float", 16, 4)


def test_the_attributes_of_an_error():
    with pytest.raises(lanemask.Error) as caught:
        lanemask.compile("\n  nonsense", "sm_90", name="k.ll")
    for error in (caught.value, pickle.loads(pickle.dumps(caught.value))):
        assert (error.location.file, error.location.line, error.location.column) == ("k.ll", 2, 3)
        assert str(error) == f"k.ll:2:3: error: {error.message}\n    {error.excerpt}"


def test_the_attributes_of_a_fault(program):
    with pytest.raises(lanemask.Error) as caught:
        launch(program, length=63)
    names = "message location source excerpt kernel cause workgroup work_item wave lane argument offset size"
    for fault in (caught.value, pickle.loads(pickle.dumps(caught.value))):
        assert (type(fault), lacking(fault, f"{names} buffer_size other")) == (lanemask.Fault, [])


def test_the_attributes_of_counts_and_profiles(program):
    with lanemask.profile() as profile:
        assert lacking(launch(program), "instructions memory_stalls") == []
    names = "kernel target file line text instructions active lds_accesses bank_conflicts memory_accesses transactions"
    assert profile.rows[0]._fields[:11] == tuple(names.split())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"text": Path("k.ll")}, "text must be the IR itself, as str or bytes, not PosixPath"),
        ({"text": None}, "text must be .*, not NoneType"),
        ({"target": 1100}, "target must be a str such as 'gfx1100', not int"),
        ({"features": ["+cumode"]}, "features must be a str .*, not list"),
        ({"name": None}, "name must be a str or a path, not NoneType"),
        ({"link": None}, "link must be a list of paths, not NoneType"),
        ({"link": [0]}, "each of link must be a path, not int"),
    ],
)
def test_an_argument_of_a_wrong_type_is_named(arguments, message):
    with pytest.raises(TypeError, match=f"^lanemask.compile: {message}$"):
        lanemask.compile(**{"text": SAXPY, "target": "gfx1030"} | arguments)


@pytest.mark.parametrize(
    "arguments",
    [{"text": bytearray(SAXPY.encode())}, {"optimize": 1}, {"name": Path("k.ll")}, {"link": iter([])}],
    ids=lambda arguments: next(iter(arguments)),
)
def test_an_argument_may_be_of_a_like_type(arguments, program):
    assert lanemask.compile(**{"text": SAXPY, "target": "gfx1030"} | arguments).binary == program.binary
