"""The Dockerfile's steps and the Compose file's commands, with hosts in place of a container engine.

This machine's Debian, with a new environment of its Python, stands in for the base image.
"""

import os
import shlex
import shutil

import pytest
import yaml

from coref_spark.kernels.compiler import cache_folder
from tests.hosts.cluster import QUICK_JVM
from tests.hosts.machines import Host, Network
from tests.support.commands import ROOT, result

PATH = "/opt/python/bin:/usr/sbin:/usr/bin:/sbin:/bin"
SERVICES = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]


class Image:
    def __init__(self, host):
        self.host, self.folder, self.user, self.variables = host, "/", "root", {}
        for line in (ROOT / "docker" / "Dockerfile").read_text().replace("\\\n", "").splitlines():
            if line and not line.startswith("#"):
                self._follow(*line.split(maxsplit=1))

    def start(self, host, command):
        words = shlex.split(command) if isinstance(command, str) else command
        as_user = ["setpriv", "--reuid", self.user, "--regid", self.user, "--init-groups"]
        variables = {"HOME": f"/home/{self.user}", **self.variables}
        return host.start(*as_user, *(word.replace("$$", "$") for word in words), folder=self.folder, **variables)

    def _follow(self, instruction, rest):
        match instruction, rest:
            case "FROM", _:
                self.host.run("/usr/bin/python3", "-m", "venv", "/opt/python")
            case "WORKDIR", _:
                self.host.run("mkdir", "-p", rest)
                self.folder = rest
            case "COPY", ". .":
                ignored = [pattern.removeprefix("**/") for pattern in (ROOT / ".dockerignore").read_text().split()]
                skip = shutil.ignore_patterns(*ignored)
                shutil.copytree(ROOT, self.host.path(self.folder), ignore=skip, dirs_exist_ok=True)
            case "RUN", _:
                self.start(self.host, ["sh", "-c", rest]).succeeded()
            case "USER", _:
                self.user = rest
            case "ENV", _:
                self.variables |= dict(word.split("=", 1) for word in shlex.split(rest))
            case _:
                raise AssertionError(f"{instruction} {rest} is not emulated")


@pytest.fixture
def image(tmp_path):
    """Only the build reaches this machine's network, for its packages."""
    clients = {name: value for name, value in os.environ.items() if name.startswith("PIP_") or "proxy" in name.lower()}
    host = Host("build", tmp_path / "build", {**clients, "PATH": PATH}, size="6g", is_isolated=False)
    try:
        yield Image(host)
    finally:
        host.destroy()


def test_compose_resolves_the_example(image, example_run, tmp_path):
    with Network(tmp_path) as network:

        def container(name, **options):
            return network.add(name, {"PATH": PATH, "JAVA_TOOL_OPTIONS": QUICK_JVM}, image=image.host, **options)

        master = container("master", is_named=True)
        shutil.copytree(cache_folder(), master.path("/data/kernels"))
        master.run("sh", "-ec", f"chmod 755 /data; chown -R {image.user} /data")
        image.start(master, SERVICES["master"]["command"]).says("elected leader")
        image.start(master, SERVICES["master"]["healthcheck"]["test"][1:]).succeeded()
        for number in range(SERVICES["worker"]["deploy"]["replicas"]):
            image.start(container(f"worker-{number}"), SERVICES["worker"]["command"]).says("Successfully registered")
        image.start(container("one-off"), SERVICES["resolve"]["command"]).succeeded()
        assert result(master.path("/data/example")) == result(example_run)
