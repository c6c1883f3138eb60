"""One cluster of hosts for all the tests that ask for it."""

import pytest

from tests.hosts.cluster import HostedCluster
from tests.hosts.machines import Network


@pytest.fixture(scope="package")
def cluster(tmp_path_factory):
    with Network(tmp_path_factory.mktemp("hosts")) as network:
        yield HostedCluster(network)


@pytest.fixture(scope="package")
def expected(cluster):
    """The example as the client resolves it in process, into /srv/run."""
    cluster.in_process("resolve", "people.csv", "--out", "run")
    return cluster.result("/srv/run")
