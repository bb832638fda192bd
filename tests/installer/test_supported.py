"""A computer that the libraries have no wheels for is told so, and what to get, before anything is installed."""

import ast
import sys
from pathlib import Path

import pytest

from installer import run, supported
from tests.support.samples import ROOT

PYTHON = {"platform.python_version": "3.12.1", "platform.python_implementation": "CPython"}
LINUX = PYTHON | {"platform.system": "Linux", "platform.machine": "x86_64", "platform.libc_ver": ("glibc", "2.28")}
MAC = PYTHON | {"platform.system": "Darwin", "platform.mac_ver": ("14.0", (), "arm64")}
WINDOWS = PYTHON | {
    "platform.system": "Windows",
    "sysconfig.get_platform": "win-amd64",
    "installer.supported._has_library": True,
}


@pytest.fixture
def pretend(monkeypatch):
    def answer_with(answers):
        for function, answer in answers.items():
            monkeypatch.setattr(function, lambda *_, answer=answer: answer)

    monkeypatch.setattr(run, "ROOT", Path("checkout"))
    return answer_with


@pytest.mark.parametrize(
    ("computer", "change", "message"),
    [
        (MAC, {"platform.python_version": "3.9.6"}, "3.11 to 3.14, and this is 3.9.6. Get Python 3.14"),
        (LINUX, {"platform.python_version": "3.15.0rc1"}, "3.11 to 3.14, and this is 3.15.0rc1"),
        (LINUX, {"platform.python_implementation": "PyPy"}, "PyPy"),
        (WINDOWS, {"sysconfig.get_config_var": 1}, "free-threaded"),
        (MAC, {"platform.mac_ver": ("15.1", (), "x86_64")}, "Apple silicon"),
        (MAC, {"platform.mac_ver": ("13.6", (), "arm64")}, "macOS 14 or later"),
        (LINUX, {"platform.machine": "ppc64le"}, "this one is ppc64le"),
        (LINUX, {"platform.machine": "aarch64"}, "glibc 2.31"),
        (LINUX, {"platform.libc_ver": ("glibc", "2.17")}, "glibc 2.28"),
        (LINUX, {"platform.libc_ver": ("", "")}, "glibc 2.28"),
        (LINUX, {"platform.system": "FreeBSD"}, "this is FreeBSD"),
        (WINDOWS, {"sysconfig.get_platform": "win-arm64"}, "the “64-bit” installer"),
        (WINDOWS, {"installer.supported._has_library": False}, "vc_redist.x64.exe"),
    ],
)
def test_each_fault_is_named_with_its_remedy(pretend, computer, change, message):
    pretend(computer)
    assert not supported.why_unsupported(run.ROOT)
    pretend(change)
    with pytest.raises(SystemExit, match=message):
        run.main(["--setup"])


def test_a_32_bit_python_is_refused(pretend, monkeypatch):
    pretend(WINDOWS)
    monkeypatch.setattr(sys, "maxsize", 2**31 - 1)
    assert "64-bit Python" in supported.why_unsupported(run.ROOT)


def test_a_long_folder_is_refused_on_windows_alone(pretend):
    longest = Path("x" * supported.LONGEST_WINDOWS_FOLDER)
    pretend(WINDOWS)
    assert not supported.why_unsupported(longest)
    assert "Move the folder" in supported.why_unsupported(longest / "y")
    pretend(MAC)
    assert not supported.why_unsupported(longest / "y")


@pytest.mark.parametrize("name", ["run", "supported", "system_packages", "torch_build"])
def test_an_old_python_can_read_the_set_up_as_far_as_the_message(name):
    module = ast.parse((ROOT / "installer" / f"{name}.py").read_text("utf-8"), feature_version=(3, 8))
    assert ast.unparse(module.body[1]) == "from __future__ import annotations"
