"""The strict build of the manual, which `make docs` runs."""

import shutil
import subprocess
import sys

from tests.support.paths import REPOSITORY_ROOT

INVALID_PAGE = """# Invalid
[page](absent.md) [anchor](config.md#absent) ![image](https://example.invalid/image.png) [link](https://example.invalid/page)
"""


def test_the_build_reports_broken_links_unlisted_pages_and_remote_resources(tmp_path):
    shutil.copytree(REPOSITORY_ROOT / "docs", tmp_path / "docs")
    for name in ("mkdocs.yml", "README.md", "CHANGELOG.md", "CONTRIBUTING.md", "LICENSE", "CITATION.cff"):
        shutil.copy(REPOSITORY_ROOT / name, tmp_path)
    (tmp_path / "docs/api.md").write_text("# Python API\n")  # its entries need the packages that `make docs` copies
    (tmp_path / "docs/invalid.md").write_text(INVALID_PAGE)
    (tmp_path / "README.md").write_text("[anchor](docs/tutorial.md#absent)\n")

    command = [sys.executable, "-m", "mkdocs", "build"]
    process = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    warnings = process.stderr.split("WARNING")[1:]
    expected_texts = ["- invalid.md", "'absent.md'", "config.md#absent", "tutorial.md#absent", "invalid/image.png"]
    assert [text for text in expected_texts if not any(text in warning for warning in warnings)] == []
    assert (process.returncode, "invalid/page" in process.stderr) == (1, False)
    assert "out/&lt;name&gt;-editions" in (tmp_path / "build/site/commands.html").read_text()
