"""Runs the pages of the manual whose commands need a server."""
import sys

import pytest
from harness import ENVIRONMENT, ROOT, WAVEGATE

sys.path.append(str(ROOT / "tests" / "end_to_end"))
import manual  # noqa: E402


@pytest.mark.parametrize("page", filter(manual.needs_server, manual.PAGES), ids=lambda page: page.name)
def test_commands_print_what_the_page_shows(server, tmp_path, page):
    manual.run(page, tmp_path, WAVEGATE, {**ENVIRONMENT, "WAVEGATE_DATA": str(server.data)})
