from pathlib import Path

import pytest

pytest.register_assert_rewrite("programs")


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("CLEAT_CACHE_DIR", "")  # Leave the user's cache alone.
