"""A test that does not run must show it."""
import subprocess
import sys

import pytest

SUITE = """
import pytest

@pytest.fixture
def chromium():
    {}

def test_page(chromium):
    assert True
"""


@pytest.mark.parametrize("body, required, status, shown", [
    ("pytest.skip('no browser here')", [], 0, "pages (1): no browser here"),
    ("pytest.skip('no browser here')", ["browser"], 1, "The browser tests did not all run"),
    ("pass", ["browser"], 0, "Skipped tests: 0"),
    ("pass", ["browser", "bot"], 1, "The bot tests did not all run"),
])
def test_skips_are_listed_and_a_required_group_must_run(root, tmp_path, body, required, status, shown):
    (tmp_path / "conftest.py").symlink_to(root / "tests" / "end_to_end" / "conftest.py")
    (tmp_path / "test_pages.py").write_text(SUITE.format(body))
    subprocess.run([sys.executable, "-B", "-m", "pytest", "--junitxml=test-results/pages.xml"], cwd=tmp_path,
                   check=True)
    command = [root / "tests" / "list-skips", tmp_path, *required]
    listing = subprocess.run(command, capture_output=True, text=True)
    assert listing.returncode == status and shown in listing.stdout + listing.stderr
