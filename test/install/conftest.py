import shutil
from pathlib import Path

import pytest

pytest.register_assert_rewrite("manual")

from manual import ROOT, shell  # noqa: E402


@pytest.fixture(scope="module")
def checkout(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """A new git repository of the working tree, so that changes are tested before they are committed."""
    folder = tmp_path_factory.mktemp("checkout")
    for name in shell("git ls-files -z --cached --others --exclude-standard", ROOT).split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(ROOT / name, folder / name)
    shell("git init --initial-branch main && git add .", folder)
    shell("git -c user.name=test -c user.email= -c commit.gpgsign=false commit --message snapshot", folder)
    return folder
