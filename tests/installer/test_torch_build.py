"""Which torch the set-up gets, and from where. The real pip asks a stand-in for PyTorch's index."""

import io
import os
import sys
import tomllib
import venv
import zipfile

import pytest
from packaging.requirements import Requirement

from installer import torch_build
from tests.support.programs import write_program
from tests.support.samples import ROOT
from tests.support.servers import serving


def wheel(version):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        folder = f"torch-{version}.dist-info"
        archive.writestr(f"{folder}/METADATA", f"Metadata-Version: 2.1\nName: torch\nVersion: {version}\n")
        archive.writestr(f"{folder}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        archive.writestr(f"{folder}/RECORD", "")
    return content.getvalue()


def pytorch_index(request):
    _, build, name, *_ = request.path.split("/")
    version = f"{torch_build.torch_requirement().removeprefix('torch==')}+{build}"
    if name.endswith(".whl"):
        return 200, wheel(version)
    file = f"torch-{version}-py3-none-any.whl"
    return 200, f'<!DOCTYPE html><a href="/{build}/{file}">{file}</a>'.encode(), {"Content-Type": "text/html"}


@pytest.fixture
def computer(tmp_path, monkeypatch):
    """A function that makes this a computer with that system, and with the cards that nvidia-smi lists."""

    def become(system, cards):
        monkeypatch.setattr("platform.system", lambda: system)
        program = cards and str(write_program(tmp_path / "nvidia-smi", f"print({cards!r})"))
        monkeypatch.setattr("shutil.which", lambda name: program)

    return become


@pytest.fixture
def set_up(tmp_path, monkeypatch):
    """A function that runs the step in an empty environment. It returns the builds installed, and the requests."""
    for name in [name for name in os.environ if name.startswith("PIP_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("PIP_DISABLE_PIP_VERSION_CHECK", "1")
    monkeypatch.setenv("PIP_NO_CACHE_DIR", "1")
    venv.create(tmp_path / "environment")

    def install(index=pytorch_index):
        with serving(index) as (address, seen):
            monkeypatch.setattr(torch_build, "PYTORCH_INDEX", address)
            torch_build.install_torch([sys.executable, "-m", "pip", "--python", str(tmp_path / "environment")])
        return [folder.stem for folder in tmp_path.rglob("torch-*.dist-info")], seen

    return install


@pytest.mark.parametrize(
    ("cards", "build"),
    [
        (None, "cpu"),
        ("NVIDIA-SMI has failed because it couldn't communicate with the NVIDIA driver.", "cpu"),
        ("3.5, 470.256.02", "cpu"),
        ("6.1, 580.95", "cu126"),
        ("8.6, 552.22", "cu126"),
        ("6.1, 581.15\n8.9, 581.15", "cu130"),
        ("12.0, 572.16", "cu130"),
    ],
)
def test_the_build_suits_the_best_card_and_its_driver(computer, cards, build):
    computer("Linux", cards)
    assert torch_build.suitable_build() == build


@pytest.mark.parametrize(
    ("system", "cards", "installed"),
    [
        ("Linux", None, ["torch-2.13.0+cpu"]),
        ("Windows", "8.9, 581.15", ["torch-2.14.1+cu130"]),
        ("Linux", "9.0, 580.95", []),
        ("Windows", None, []),
        ("Darwin", None, []),
    ],
)
def test_pytorchs_index_is_asked_only_where_pypi_has_another_build(computer, set_up, system, cards, installed):
    computer(system, cards)
    builds, requests = set_up()
    assert builds == installed
    assert bool(requests) == bool(installed)


def test_a_build_that_is_there_stays(computer, set_up):
    computer("Linux", "6.1, 580.95")
    set_up()
    computer("Linux", None)
    assert set_up() == (["torch-2.13.0+cu126"], [])


@pytest.mark.parametrize("setting", ["index-url", "extra-index-url", "find-links", "in a file"])
def test_a_pip_with_sources_of_its_own_contacts_no_other(computer, set_up, tmp_path, monkeypatch, setting):
    computer("Linux", None)
    if setting == "in a file":
        (tmp_path / "pip.conf").write_text("[install]\nno-index = true\n")
        monkeypatch.setenv("PIP_CONFIG_FILE", str(tmp_path / "pip.conf"))
    else:
        monkeypatch.setenv(f"PIP_{setting.upper().replace('-', '_')}", tmp_path.as_uri())
    assert set_up() == ([], [])


def test_an_index_that_fails_leaves_it_to_pypi_and_says_what_that_costs(computer, set_up, capsys):
    computer("Windows", "8.9, 581.15")
    builds, requests = set_up(lambda _: (403, b""))
    assert requests
    assert not builds
    assert "does not use your NVIDIA card" in capsys.readouterr().err


@pytest.mark.parametrize(("system", "platform"), [("Linux", "linux"), ("Windows", "win32"), ("Darwin", "darwin")])
def test_the_pinned_torch_is_allowed_and_only_linux_may_have_2_13(computer, system, platform):
    computer(system, None)
    listed = map(Requirement, tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["dependencies"])
    ranges = [
        requirement.specifier
        for requirement in listed
        if requirement.name == "torch"
        and (not requirement.marker or requirement.marker.evaluate({"sys_platform": platform}))
    ]
    assert all(torch_build.torch_requirement().removeprefix("torch==") in allowed for allowed in ranges)
    assert all("2.13.0" in allowed for allowed in ranges) == (system == "Linux")
