import json
import os
import shutil
import threading
from types import SimpleNamespace

import pytest
from hypothesis import settings
from safetensors.numpy import load_file, save_file

from contactscope.model.identifiers import ALPHAFOLD_DB, PDB, UNIPROT
from tests.support import entries, servers
from tests.support.samples import write_files, write_lines

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
if os.name == "nt":  # where Qt finds no fonts off screen
    os.environ.setdefault("QT_QPA_FONTDIR", os.path.expandvars(r"%WINDIR%\Fonts"))
settings.register_profile("seeded", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def own_home(tmp_path_factory, monkeypatch):
    """No test reads or writes the user's folders, or leaves a thread of the product's behind."""
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("CONTACTSCOPE_HOME", str(home))
    for service in (UNIPROT, PDB, ALPHAFOLD_DB):
        monkeypatch.setenv(service.mirror_variable, "no-address")  # an id is never sent to a real database
    yield home
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("ThreadPoolExecutor")]


@pytest.fixture
def public_databases(monkeypatch):
    """Stand-ins for UniProt, the PDB and AlphaFold DB. Gives the requests seen, and the paths to refuse."""
    refused = set()
    with servers.serving(entries.databases(refused)) as (address, seen):
        for service in (UNIPROT, PDB, ALPHAFOLD_DB):
            monkeypatch.setenv(service.mirror_variable, address)
        yield SimpleNamespace(address=address, seen=seen, refused=refused)


@pytest.fixture
def run(capsys):
    """Runs a command in this process: its exit status, standard output and standard error."""
    from contactscope.cli.dispatch import run_command

    def command(*arguments):
        status = run_command([str(argument) for argument in arguments])
        return status, *capsys.readouterr()

    return command


@pytest.fixture
def judge(run, tmp_path):
    """Evaluates one list of PDB lines against another, and returns the report with the message."""

    def report(model, native, *options):
        files = write_lines(tmp_path / "model.pdb", model), write_lines(tmp_path / "native.pdb", native)
        status, output, message = run("evaluate", *files, "--json", *options)
        assert status == 0, message
        return json.loads(output) | {"message": message}

    return report


@pytest.fixture
def files(tmp_path):
    """A small protein's sequence, alignment and structure, in a folder with an awkward name."""
    return write_files(tmp_path / "Prüfung 蛋白")


@pytest.fixture
def change_weights(tmp_path, monkeypatch):
    """A function that gives the fusion network slightly different weights, as a later release might."""
    from contactscope.runtime import weights

    def change():
        folder = shutil.copytree(weights.WEIGHTS, tmp_path / "weights")
        tensors = load_file(folder / "fusion.safetensors")
        save_file({name: tensor * 0.95 for name, tensor in tensors.items()}, folder / "fusion.safetensors")
        monkeypatch.setattr(weights, "WEIGHTS", folder)

    return change


@pytest.fixture(scope="session")
def esm_folder():
    from contactscope.predictors.fusion.download import language_model_folder
    from contactscope.runtime.errors import ResourceError
    from contactscope.runtime.job import Job
    from tests.support.small_models import ESM2_8M

    try:
        return language_model_folder(Job(), ESM2_8M)
    except ResourceError as error:
        pytest.skip(str(error))


@pytest.fixture
def no_language_model(tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
