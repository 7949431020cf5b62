"""Networks that can be cut and disks that can fill, in namespaces of the test's own. They take root."""
import contextlib
import ctypes
import os
import shutil
import subprocess

import pytest

CLONE_NEWNET = 0x40000000
LIBC = ctypes.CDLL(None, use_errno=True)
AVAILABLE = (
    all(map(shutil.which, ("ip", "unshare")))
    and subprocess.run(["unshare", "--mount", "--net", "true"], capture_output=True).returncode == 0
)
needs_namespaces = pytest.mark.skipif(not AVAILABLE, reason="it takes root and iproute2 to make namespaces")


def small_disk(folder, size):
    """A launcher whose program finds an empty disk of that size at the folder."""
    folder.mkdir()
    script = f'mount -t tmpfs -o size={size} none "$0" && exec "$@"'
    return "unshare", "--mount", "sh", "-c", script, folder


def ip(*arguments):
    subprocess.run(["ip", *arguments], check=True)


def current():
    return os.open("/proc/thread-self/ns/net", os.O_RDONLY)


def enter(namespace):
    assert LIBC.setns(namespace, CLONE_NEWNET) == 0, os.strerror(ctypes.get_errno())


def enter_new():
    assert LIBC.unshare(CLONE_NEWNET) == 0, os.strerror(ctypes.get_errno())
    ip("link", "set", "lo", "up")
    return current()


class Host:
    """A namespace at the far end of a link from the calling thread's."""

    def __init__(self, number):
        self.link, self.near, self.far = f"link{number}", f"10.0.{number}.1", f"10.0.{number}.2"
        self.home = current()
        self.namespace = enter_new()
        enter(self.home)
        peer = "peer", "name", self.link, "netns", f"/proc/{os.getpid()}/fd/{self.namespace}"
        ip("link", "add", "name", self.link, "type", "veth", *peer)
        for own, _ in self.ends():
            ip("address", "add", f"{own}/24", "dev", self.link)
            ip("link", "set", self.link, "up")

    @contextlib.contextmanager
    def inside(self):
        """Processes that are started meanwhile run on the host."""
        enter(self.namespace)
        try:
            yield
        finally:
            enter(self.home)

    def ends(self):
        yield self.near, self.far
        with self.inside():
            yield self.far, self.near

    @contextlib.contextmanager
    def cut_off(self):
        """Packets go to a hardware address that nobody has, so neither end gets an error."""
        for _, other in self.ends():
            ip("neighbour", "replace", other, "lladdr", "02:00:00:00:00:01", "dev", self.link)
        try:
            yield
        finally:
            for _, other in self.ends():
                ip("neighbour", "delete", other, "dev", self.link)

    def close(self):
        os.close(self.home)
        os.close(self.namespace)


@contextlib.contextmanager
def hosts(count):
    """Moves the calling thread to a network that has nothing but links to that many hosts."""
    with contextlib.ExitStack() as stack:
        outside = current()
        stack.callback(os.close, outside)
        stack.callback(enter, outside)
        os.close(enter_new())
        yield [stack.enter_context(contextlib.closing(Host(number))) for number in range(count)]
