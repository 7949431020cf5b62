import importlib
import os
import shutil
import subprocess
import sys

import grpc
import pytest
from commits import Commits
from engines import UNBOUNDED_STEPS
from harness import FROM_CONDA, ROOT, WAVEGATE, Fleet, Postgres


@pytest.fixture(scope="session")
def postgres():
    cluster = Postgres("--fsync=off")
    yield cluster
    cluster.close()


@pytest.fixture
def database(postgres):
    """The URL of an empty database."""
    return postgres.new_database()


@pytest.fixture
def fleet(tmp_path, postgres):
    fleet = Fleet(tmp_path)
    yield fleet
    fleet.close()
    postgres.drop_databases()


@pytest.fixture
def server(fleet, database):
    return fleet.serve("--database", database, "--workers", 1)


@pytest.fixture
def idle_server(fleet, database):
    """Has no worker."""
    return fleet.serve("--database", database, "--workers", 0)


@pytest.fixture
def commits(server, tmp_path):
    return Commits(server, tmp_path)


@pytest.fixture(scope="module")
def shared_server(tmp_path_factory, postgres):
    """For a file whose tests keep apart by repository. Do not use `fleet` beside it."""
    fleet = Fleet(tmp_path_factory.mktemp("fleet"))
    yield fleet.serve("--database", postgres.new_database(), "--workers", 1, *UNBOUNDED_STEPS)
    fleet.close()


@pytest.fixture(scope="session")
def chromium():
    if FROM_CONDA and not shutil.which("chromedriver"):
        pytest.skip("chromium and chromedriver are not on the PATH, and conda-forge has no Chromium")
    browser = importlib.import_module("browser").Browser()
    yield browser
    browser.driver.quit()


@pytest.fixture
def browser(chromium):
    yield chromium
    assert chromium.errors() == []


@pytest.fixture(scope="session")
def tool():
    """Finds a program that tests/get-tools provides, or skips the test."""

    def find(name):
        folders = os.pathsep.join([str(WAVEGATE.parents[1] / "tools" / "bin"), os.environ["PATH"]])
        return shutil.which(name, path=folders) or pytest.skip(
            f"{name} is not installed; see tests/get-tools"
        )

    return find


class Api:
    """A gRPC client made from the .proto files, as a user would make one."""

    def __init__(self, modules):
        services = [service for module in modules for service in module.DESCRIPTOR.services_by_name.values()]
        self.methods = {method.name: method for service in services for method in service.methods}
        self.modules = modules

    def type(self, name):
        return next(getattr(module, name) for module in self.modules if hasattr(module, name))

    def stream(self, server, name, requests, token):
        """Returns the responses. A failure raises grpc.RpcError."""
        method = self.methods[name]
        decode = (
            bytes if method.output_type.name == "Empty" else self.type(method.output_type.name).FromString
        )
        messages = (self.type(method.input_type.name)(**fields).SerializeToString() for fields in requests)
        with grpc.insecure_channel(server.grpc, [("grpc.enable_http_proxy", 0)]) as channel:
            call = channel.stream_stream(f"/{method.containing_service.full_name}/{name}")
            metadata = [("authorization", f"Bearer {token}")] if token else []
            return [decode(response) for response in call(messages, metadata=metadata, timeout=280)]

    def call(self, server, name, token=..., /, **fields):
        return self.stream(server, name, [fields], server.token if token is ... else token)[0]

    def code(self, server, name, token=..., /, **fields):
        try:
            self.stream(server, name, [fields], server.token if token is ... else token)
        except grpc.RpcError as error:
            return error.code().name
        return "OK"


@pytest.fixture(scope="session")
def api(tmp_path_factory):
    folder = tmp_path_factory.mktemp("protos")
    subprocess.run(
        ["protoc", "-I", ROOT / "proto", "--python_out", folder, *(ROOT / "proto").rglob("*.proto")],
        check=True,
    )
    sys.path.append(str(folder))
    return Api(
        [
            importlib.import_module(f"wavegate.v1.{name}_pb2")
            for name in (
                "service",
                "worker",
                "report",
                "comparison",
                "history",
                "dashboard",
                "github",
                "code",
            )
        ]
    )
