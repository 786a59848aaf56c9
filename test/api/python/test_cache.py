"""Compiled programs on disk."""

import os
import subprocess
import sys

import cleat
import numpy as np
import pytest

RELU = "import cleat, numpy; assert cleat.run('unary', src=numpy.float32([-1, 2]), kind='relu').tolist() == [0, 2]"


def entries(folder):
    """Each file's identity, which a new save changes."""
    return {file.relative_to(folder): file.stat().st_ino for file in folder.rglob("*") if file.is_file()}


def run_processes(count, **variables):
    environment = {key: value for key, value in os.environ.items() if key != "CLEAT_CACHE_DIR"} | variables
    processes = [subprocess.Popen([sys.executable, "-c", RELU], env=environment) for _ in range(count)]
    assert [process.wait() for process in processes] == [0] * count


def test_processes_share_the_users_cache(tmp_path):
    run_processes(3, XDG_CACHE_HOME=str(tmp_path))
    saved = entries(tmp_path / "cleat")
    assert len(saved) == 1
    run_processes(1, XDG_CACHE_HOME=str(tmp_path))
    assert entries(tmp_path / "cleat") == saved


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        ({"CLEAT_CACHE_DIR": "named", "XDG_CACHE_HOME": "xdg"}, ["named"]),
        ({"CLEAT_CACHE_DIR": "", "XDG_CACHE_HOME": "xdg"}, []),
        ({"XDG_CACHE_HOME": "xdg", "HOME": "home"}, ["xdg/cleat"]),
        ({"XDG_CACHE_HOME": "", "HOME": "home"}, ["home/.cache/cleat"]),
    ],
)
def test_where_the_users_cache_is(queue, tmp_path, monkeypatch, variables, expected):
    monkeypatch.delenv("CLEAT_CACHE_DIR", raising=False)
    for name, value in variables.items():
        monkeypatch.setenv(name, value and str(tmp_path / value))
    configure(cleat.Context(queue.context, queue.device))
    assert [str(file.parent) for file in entries(tmp_path)] == expected


def test_a_context_names_its_folder_or_has_none(queue, tmp_path, monkeypatch):
    monkeypatch.setenv("CLEAT_CACHE_DIR", str(tmp_path / "user"))
    configure(cleat.Context(queue.context, queue.device, cache=False))
    configure(cleat.Context(queue.context, queue.device, cache=tmp_path / "mine"))
    assert [str(file.parent) for file in entries(tmp_path)] == ["mine"]


def configure(context):
    info = cleat.TensorInfo((2,), np.float32)
    context.configure("unary", {"src": info, "dst": info}, kind="relu")
