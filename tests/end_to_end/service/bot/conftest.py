import harness
import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from description import Description
from project import SECRET, Project
from stand_in import APP_ID, StandIn


@pytest.fixture(scope="session")
def description():
    path = harness.WAVEGATE.parents[1] / "github-openapi.json"
    if not path.exists():
        pytest.skip("GitHub's OpenAPI description is missing; tests/run obtains it")
    return Description(path)


@pytest.fixture(scope="session")
def secret_files(tmp_path_factory):
    """The folder of the bot's secrets, and the app's public key."""
    folder = tmp_path_factory.mktemp("secrets")
    key = rsa.generate_private_key(public_exponent=65537, key_size=2048)
    form = serialization.Encoding.PEM, serialization.PrivateFormat.TraditionalOpenSSL
    (folder / "app.pem").write_bytes(key.private_bytes(*form, serialization.NoEncryption()))
    for name, text in {"webhook": SECRET, "token": "ghp_posting", "gists": "ghp_gists"}.items():
        (folder / name).write_text(text + "\n")
    return folder, key.public_key()


@pytest.fixture
def hub(description, secret_files):
    hub = StandIn(description, secret_files[1])
    yield hub
    hub.close()
    assert not hub.violations, "\n".join(hub.violations)


@pytest.fixture
def start(hub, fleet, database, secret_files, monkeypatch):
    """Starts a server whose bot serves the one project, and returns that."""
    monkeypatch.setitem(harness.ENVIRONMENT, "no_proxy", "127.0.0.1")
    folder = secret_files[0]
    project = Project(hub, database)

    def start(*more, app=True, gists=False, workers=1, writes_per_minute=60_000):
        as_app = "--github-app-id", APP_ID, "--github-app-key", folder / "app.pem"
        project.server = fleet.serve(
            *("--database", database, "--workers", workers, "--public-url", "https://wavegate.test/"),
            *("--github-api", hub.api, "--github-webhook-secret-file", folder / "webhook"),
            *("--github-writes-per-minute", writes_per_minute),
            *(as_app if app else ("--github-token-file", folder / "token")),
            *(("--github-gist-token-file", folder / "gists") if gists else ()),
            *more,
        )
        return project

    return start


@pytest.fixture
def project(start):
    return start()
