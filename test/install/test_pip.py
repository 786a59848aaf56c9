"""pip installs the Python package into a fresh environment, from git and from the wheel."""

import os
import platform
import shutil
import zipfile
from pathlib import Path

import pytest

from manual import ROOT, WERROR, assert_softmax, shell, snippet


@pytest.fixture(autouse=True)
def in_fresh_environment(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    shell("python3 -m venv venv", tmp_path)
    monkeypatch.setenv("PATH", str(tmp_path / "venv/bin"), prepend=os.pathsep)
    monkeypatch.delenv("PYTHONPATH", raising=False)


def test_from_a_git_url(checkout: Path, tmp_path: Path) -> None:
    install, run = snippet("With pip from git", URL=checkout.as_uri()).splitlines()
    shell(f"{install} --no-cache-dir --config-settings setup-args={WERROR}", tmp_path)
    assert_softmax(shell(run, tmp_path))


def test_from_the_wheel(checkout: Path, tmp_path: Path) -> None:
    shell(snippet("As a wheel"), checkout)
    (wheel,) = (checkout / "dist").iterdir()
    assert wheel.name.endswith(f"-py3-none-linux_{platform.machine()}.whl")
    assert {"LICENSE", "py.typed"} <= {Path(name).name for name in zipfile.ZipFile(wheel).namelist()}
    _, run = snippet("With pip from git").splitlines()
    assert_softmax(shell(run, tmp_path))
    assert "conv2d" in shell(f"{tmp_path}/venv/bin/cleat ops", tmp_path)

    shutil.copy(ROOT / "test/requirements.txt", tmp_path)
    shutil.copy(ROOT / "test/install/one_node_model.py", tmp_path)
    shell("pip install --no-compile --constraint requirements.txt onnx onnxruntime", tmp_path)
    assert_softmax(shell("python one_node_model.py", tmp_path))
