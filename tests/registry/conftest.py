import pytest

from keryx.home.paths import Home
from keryx.registry.index import open_index
from keryx.registry.patterns import Machine
from keryx.registry.scan import scan


@pytest.fixture
def run_scan(user_dir, project):
    """Scan in this process. Returns the records and the notices."""

    def run(projects=(project,), platform="linux"):
        notices = []
        with open_index(Home(user_dir / ".hermes"), to_scan=True) as index:
            scan(index, Machine(platform=platform), projects, notices.append)
            return index.records(), [str(notice) for notice in notices]

    return run
