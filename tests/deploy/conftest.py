"""`make check-deploy`: the checks of deploy/check on this repository, and then on copies with a mistake."""

import shutil

import pytest

from check.api_server import api_server
from check.tools import ROOT


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with api_server(tmp_path_factory.mktemp("api-server")) as started:
        yield started


@pytest.fixture
def spoil(tmp_path):
    """spoil(path, right, wrong) changes the first `right` in a copy of the tree, and returns its root."""

    def spoil_copy(path, right, wrong):
        for entry in ROOT.iterdir():
            if entry.name in ("deploy", path):
                (shutil.copytree if entry.is_dir() else shutil.copy)(entry, tmp_path / entry.name)
            else:
                (tmp_path / entry.name).symlink_to(entry)
        text = (tmp_path / path).read_text()
        assert right in text, f"this test needs {path} to have {right}"
        (tmp_path / path).write_text(text.replace(right, wrong, 1))
        return tmp_path

    return spoil_copy
