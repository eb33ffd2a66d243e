"""An output is replaced whole or left as it was."""

import os
import resource
import stat
from pathlib import Path

import pytest

from lanemask import Error
from lanemask.cli.files import write_bytes


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("k.s").write_bytes(b"earlier")


def test_a_reader_of_the_earlier_file_sees_all_of_it():
    with open("k.s", "rb") as reader:
        write_bytes("k.s", b"new")
        assert (reader.read(), Path("k.s").read_bytes()) == (b"earlier", b"new")
    assert os.listdir() == ["k.s"]


def test_permissions_are_kept_and_a_new_file_has_the_usual_ones():
    usual = os.stat("k.s").st_mode
    os.chmod("k.s", 0o750)
    write_bytes("k.s", b"new")
    write_bytes("other.s", b"new")
    assert (stat.S_IMODE(os.stat("k.s").st_mode), os.stat("other.s").st_mode) == (0o750, usual)


@pytest.mark.parametrize("destination", ["k.s", "absent.s"])
def test_a_link_keeps_pointing_at_its_file(destination):
    os.symlink(destination, "link.s")
    write_bytes("link.s", b"new")
    assert (os.readlink("link.s"), Path(destination).read_bytes()) == (destination, b"new")


def test_a_pipe_is_written_to():
    os.mkfifo("pipe")
    with open(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write_bytes("pipe", b"new")
        assert (reader.read(), Path("pipe").is_fifo()) == (b"new", True)


def test_the_longest_name_is_written():
    write_bytes("k" * 255, b"new")
    assert Path("k" * 255).read_bytes() == b"new"


def test_a_write_that_fails_half_way_leaves_the_earlier_file():
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        with pytest.raises(Error, match=r"^k\.s: error: cannot write it: File too large"):
            write_bytes("k.s", bytes(2000))
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (os.listdir(), Path("k.s").read_bytes()) == (["k.s"], b"earlier")


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        ("absent/k.s", "No such file"),
        ("k.s/k.s", "Not a dir"),
        (".", "Is a dir"),
        ("new/", "Is a dir"),
        ("", "No such file"),
        ("loop", "Too"),
    ],
)
def test_a_path_that_cannot_be_written_is_named(path, cause):
    os.symlink("loop", "loop")
    with pytest.raises(Error) as caught:
        write_bytes(path, b"new")
    assert str(caught.value).startswith(f"{path}: error: cannot write it: {cause}")
    assert sorted(os.listdir()) == ["k.s", "loop"]
