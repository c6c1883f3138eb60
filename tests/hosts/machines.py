"""Hosts with their own address, name, processes and disk, on a bridge that reaches nothing else.

A host sees this machine's files through an overlay, and all that it writes goes to a disk of its own, in memory.
No namespace has a name, so all of them end with their processes.
"""

import shlex
import subprocess
import time
from contextlib import ExitStack, suppress
from itertools import count
from pathlib import Path

import psutil

SUBNET = "10.77.0"
PATIENCE = 3600
BOOT = """
mount -t tmpfs -o size={size} disk {disk}
cd {disk}
mkdir -m 755 written work root volume
mount -t overlay host -o lowerdir={image},upperdir=written,workdir=work root
mount --rbind /dev root/dev
mount -t tmpfs shm root/dev/shm
mount -t tmpfs run root/run
mount -t proc proc root/proc
{mounts}
hostname {name}
exec chroot root bash -c 'echo up; while :; do sleep 600; done'
"""


def until(condition, what):
    deadline = time.monotonic() + PATIENCE
    while not (found := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.3)
    return found


def _is_elsewhere(folder):
    """An overlay shows only one file system."""
    return Path(folder).stat().st_dev != Path("/").stat().st_dev


class Running:
    """Whatever has `out`, `err` and `poll`."""

    @property
    def log(self):
        return self.err + self.out

    def until(self, condition, what):
        until(lambda: self.poll() is not None or condition(), what)
        found = condition()
        assert found, f"it ended before {what}:\n{self.log[-5000:]}"
        return found

    def says(self, text):
        self.until(lambda: text in self.log, repr(text))

    def status(self):
        until(lambda: self.poll() is not None, "its end")
        return self.poll()

    def succeeded(self):
        assert self.status() == 0, self.log[-5000:]
        return self


class Process(Running):
    """A command whose output goes to files outside its host, which may not last."""

    def __init__(self, command, log, environment=None):
        command = ["setpriv", "--pdeathsig", "KILL", *command]  # so that no host outlives tests that are killed
        self._out, self._err = log.with_suffix(".out"), log.with_suffix(".err")
        with self._out.open("wb") as out, self._err.open("wb") as err:
            self.popen = subprocess.Popen(
                list(map(str, command)), stdin=subprocess.DEVNULL, stdout=out, stderr=err, env=environment
            )
        self.poll = self.popen.poll

    @property
    def out(self):
        return self._out.read_text(errors="replace")

    @property
    def err(self):
        return self._err.read_text(errors="replace")

    def descendants(self):
        return psutil.Process(self.popen.pid).children(recursive=True) if self.poll() is None else []

    def kill(self):
        for process in self.descendants():
            with suppress(psutil.NoSuchProcess):
                process.kill()
        self.popen.kill()
        self.popen.wait()


class Host:
    def __init__(self, name, folder, environment, size="1g", image=None, shown=(), hidden=(), is_isolated=True):
        """Folders that are `shown` may be on any file system. With an `image`, it starts from that host's files."""
        self.name, self.environment, self._folder, self._numbers = name, environment, folder, count()
        self.disk = folder / "disk"
        self.disk.mkdir(parents=True)
        mounts = [["mount", "--bind", "-o", "ro", path, f"root{path}"] for path in filter(_is_elsewhere, shown)]
        mounts += [["mount", "-t", "tmpfs", "hidden", f"root{path}"] for path in hidden]
        mounts += [["mount", "--bind", image.disk / "volume", "root/data"]] if image else []
        mounts = [step for mount in mounts for step in (["mkdir", "-p", mount[-1]], mount)]
        script = BOOT.format(
            name=name,
            size=size,
            disk=shlex.quote(str(self.disk)),
            image=shlex.quote(str(image.disk / "root" if image else "/")),
            mounts="\n".join(shlex.join(map(str, mount)) for mount in mounts),
        )
        inside = ["nsenter", "--target", image.pid, "--mount"] if image else []
        apart = ["unshare", "--mount", "--pid", "--uts", "--ipc", "--kill-child", *["--net"] * is_isolated]
        self._boot = Process([*inside, *apart, "sh", "-ec", script], folder / "boot")
        self._boot.until(lambda: self._boot.out == "up\n", f"{name} was up")
        self.pid = psutil.Process(self._boot.popen.pid).children()[0].pid

    def path(self, path):
        """A file of the host, as it is reached from outside."""
        return Path(f"/proc/{self.pid}/root{path}")

    def start(self, *command, folder="/srv", **variables):
        enter = ["nsenter", "--target", self.pid, "--mount", "--pid", "--uts", "--ipc", "--net", "--root", "--wd"]
        log = self._folder / f"{next(self._numbers):03}"
        return Process([*enter, "env", "--chdir", folder, *command], log, self.environment | variables)

    def run(self, *command, **options):
        return self.start(*command, **options).succeeded().out

    def write(self, path, text):
        self.run("sh", "-ec", 'mkdir -p "${1%/*}"; rm -f "$1"; printf %s "$2" > "$1"', "sh", path, text, folder="/")

    def destroy(self):
        """The kernel ends every process of the host, and frees its disk."""
        self._boot.kill()


class Network(ExitStack):
    """The bridge has a namespace of its own, with no other link."""

    def __init__(self, folder):
        super().__init__()
        self._folder, self._numbers, self._named, self._ports = folder, count(2), {}, {}
        self._switch = Process(["unshare", "--net", "sh", "-c", "echo up; exec sleep infinity"], folder / "switch")
        self.callback(self._switch.kill)
        self._switch.until(lambda: self._switch.out == "up\n", "the switch was up")
        self._link("add", "name", "bridge", "up", "type", "bridge")

    def add(self, name, environment, is_named=False, **options):
        """A host knows its own name, and those of the earlier hosts that are named."""
        number = next(self._numbers)
        host, address = Host(name, self._folder / f"{number}-{name}", environment, **options), f"{SUBNET}.{number}"
        self.callback(host.destroy)
        self._ports[host] = port = f"port{number}"
        self._link("add", "name", port, "type", "veth", "peer", "name", "eth0", "netns", host.pid)
        self._link("set", port, "master", "bridge", "up")
        names = {"localhost": "127.0.0.1", **self._named, name: address}
        host.write("/etc/hosts", "".join(f"{place} {known}\n" for known, place in names.items()))
        host.write("/etc/nsswitch.conf", "passwd: files\ngroup: files\nhosts: files\n")
        host.write("/etc/resolv.conf", "")
        host.run("sh", "-ec", f"ip link set lo up; ip address add {address}/24 dev eth0; ip link set eth0 up")
        if is_named:
            self._named[name] = address
        return host

    def unplug(self, host):
        """Its packets vanish, and it is not told."""
        self._link("set", self._ports[host], "nomaster")

    def plug(self, host):
        self._link("set", self._ports[host], "master", "bridge")

    def _link(self, *arguments):
        command = ["nsenter", "--target", self._switch.popen.pid, "--net", "ip", "link", *arguments]
        subprocess.run(list(map(str, command)), check=True)
