"""Real servers, workers and PostgreSQL clusters on loopback, for the tests and the benchmark."""
import contextlib
import getpass
import http.client
import json
import os
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
WAVEGATE = Path(os.environ.get("WAVEGATE_BIN", ROOT / "build" / "bin")) / "wavegate"
FROM_CONDA = os.environ.get("WAVEGATE_PACKAGES") == "conda"
# The developer's own server and token stay out of the tests.
ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.startswith("WAVEGATE_")}


def wait_for(look, seconds=120):
    """Returns the first true value of `look`."""
    deadline = time.monotonic() + seconds
    while not (found := look()):
        assert time.monotonic() < deadline, "it did not happen"
        time.sleep(0.02)
    return found


def children(pid):
    found = []
    for stat in Path("/proc").glob("[0-9]*/stat"):
        try:
            if int(stat.read_text().rpartition(")")[2].split()[1]) == pid:
                found.append(int(stat.parent.name))
        except OSError:
            pass
    return found


def postgres_program(name):
    if FROM_CONDA:
        return Path(os.environ["WAVEGATE_CONDA"]) / "bin" / name
    return max(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"), key=lambda path: int(path.parts[4]))


def psql(url, sql):
    command = [postgres_program("psql"), "-XAtq", "-v", "ON_ERROR_STOP=1", "-d", url]
    process = subprocess.run(command, input=sql, capture_output=True, encoding="utf-8")
    assert process.returncode == 0, process.stderr
    return process.stdout.strip()


class Postgres:
    """A cluster that listens on a socket in its own folder."""

    def __init__(self, *settings):
        self.user = "postgres" if getpass.getuser() == "root" else None
        self.folder = Path(tempfile.mkdtemp(prefix="wavegate-postgres-"))
        if self.user:
            shutil.chown(self.folder, self.user)
        self.settings = settings
        self.databases = 0
        subprocess.run(
            [
                postgres_program("initdb"),
                "-D",
                self.folder / "data",
                "-U",
                "wavegate",
                "-A",
                "trust",
                "-E",
                "UTF8",
                "--locale=C",
                "--no-sync",
            ],
            user=self.user,
            cwd="/",
            check=True,
            stdout=subprocess.DEVNULL,
        )
        self.start()

    def url(self, database="postgres"):
        return f"postgresql://wavegate:hunter2-password@/{database}?host={self.folder}"

    def new_database(self):
        self.databases += 1
        psql(self.url(), f"CREATE DATABASE test{self.databases}")
        return self.url(f"test{self.databases}")

    def drop_databases(self):
        while self.databases:
            psql(self.url(), f"DROP DATABASE test{self.databases} (FORCE)")
            self.databases -= 1

    def start(self):
        command = [
            postgres_program("postgres"),
            "-D",
            self.folder / "data",
            "-k",
            self.folder,
            "--listen_addresses=",
            *self.settings,
        ]
        self.process = None

        def ready():
            # It refuses to start while a process of a killed cluster lingers.
            if self.process is None or self.process.poll() is not None:
                self.process = subprocess.Popen(command, user=self.user, cwd="/", stderr=subprocess.DEVNULL)
            return subprocess.run([postgres_program("pg_isready"), "-q", "-d", self.url()]).returncode == 0

        wait_for(ready)

    def kill(self):
        self.process.send_signal(signal.SIGSTOP)
        self.signal_children(signal.SIGKILL)
        self.process.kill()
        self.process.wait()

    @contextlib.contextmanager
    def frozen(self):
        self.process.send_signal(signal.SIGSTOP)
        try:
            self.signal_children(signal.SIGSTOP)
            yield
        finally:
            self.signal_children(signal.SIGCONT)
            self.process.send_signal(signal.SIGCONT)

    def signal_children(self, number):
        for pid in children(self.process.pid):
            os.kill(pid, number)

    def close(self):
        self.process.send_signal(signal.SIGQUIT)
        self.process.wait()
        shutil.rmtree(self.folder)


class Daemon:
    def __init__(self, log, *args):
        self.log_path = log
        self.args = args
        self.program = WAVEGATE
        self.launcher = ()  # A command that runs the rest in its own process, such as env.
        self.process = None

    def start(self, *more):
        command = map(str, [*self.launcher, self.program, *self.args, *more])
        with open(self.log_path, "ab") as log:
            self.process = subprocess.Popen(list(command), stdout=log, stderr=log, env=ENVIRONMENT)
        return self

    def log(self):
        return self.log_path.read_text()

    def kill(self):
        self.process.kill()
        self.process.wait()

    def stop(self):
        self.process.send_signal(signal.SIGCONT)
        self.process.terminate()
        return self.process.wait(120)

    def peak_memory(self):
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.partition("VmHWM:")[2].split()[0]) << 10


class Response:
    def __init__(self, response):
        self.status = response.status
        self.headers = response.headers
        self.body = response.read()

    def json(self):
        return json.loads(self.body)

    def message(self):
        return self.json()["error"]["message"]


class Server(Daemon):
    def __init__(self, data, *args):
        super().__init__(Path(f"{data}.log"), "serve", "--data", data, *args)
        self.data = data
        self.http = self.grpc = "127.0.0.1:0"

    def launch(self):
        (self.data / "http-address").unlink(missing_ok=True)
        return super().start("--http", self.http, "--grpc", self.grpc)

    def await_ready(self):
        wait_for(lambda: (self.data / "http-address").exists() or self.process.poll() is not None)
        assert self.process.poll() is None, self.log()
        self.http, self.grpc, self.token, self.worker_token = (
            (self.data / name).read_text().strip()
            for name in ("http-address", "grpc-address", "token", "worker-token")
        )
        return self

    def start(self):
        """A restart keeps the ports."""
        return self.launch().await_ready()

    def request(self, method, path, body=None, token=..., status=None, headers=()):
        """Sends the admin token unless given another, or None."""
        token = self.token if token is ... else token
        headers = dict(headers, **({"Authorization": f"Bearer {token}"} if token else {}))
        connection = http.client.HTTPConnection(self.http, timeout=300)
        try:
            connection.request(method, path, json.dumps(body) if isinstance(body, dict) else body, headers)
            response = Response(connection.getresponse())
        finally:
            connection.close()
        assert status in (None, response.status), response.body
        return response

    def get(self, path, **options):
        return self.request("GET", path, status=200, **options).json()

    def post(self, path, body=None, **options):
        return self.request("POST", path, body, status=200, **options).json()

    def upload(self, path, token=...):
        return {"name": str(path), "sha256": self.post("/v1/blobs", path.read_bytes(), token=token)["sha256"]}

    def create(self, *paths, token=..., **fields):
        """Returns the id of a new job on those files."""
        inputs = [{"file": self.upload(path, token)} for path in paths]
        return self.post("/v1/jobs", {"inputs": inputs, **fields}, token=token)["id"]

    def job(self, job, wait=0):
        return self.get(f"/v1/jobs/{job}?wait_seconds={wait}")

    def report(self, job):
        return self.get(f"/v1/jobs/{job}/report?wait_seconds=280")

    def new_token(self, name, role, *repositories):
        limit = {"repositories": repositories} if repositories else {}
        return self.post("/v1/tokens", {"name": name, "role": role, **limit})["secret"]

    def metric(self, series):
        lines = self.request("GET", "/metrics", status=200).body.decode().splitlines()
        return next(float(line.split()[-1]) for line in lines if line.startswith(series + " "))

    def cli(self, *args, status=0, **environment):
        """Runs a wavegate command that finds this server through its data directory."""
        process = subprocess.run(
            [WAVEGATE, *map(str, args)],
            capture_output=True,
            encoding="utf-8",
            timeout=600,
            env={**ENVIRONMENT, "WAVEGATE_DATA": str(self.data), **environment},
        )
        assert status in (None, process.returncode), process.stdout[-3000:] + process.stderr[-3000:]
        return process

    def cli_json(self, *args, **options):
        return json.loads(self.cli(*args, "--format", "json", **options).stdout)


class Fleet:
    """Starts servers and workers, and stops them all at the end."""

    def __init__(self, folder):
        self.folder = folder
        self.daemons = []

    def add(self, daemon):
        self.daemons.append(daemon)
        return daemon

    def new_server(self, *args):
        return self.add(Server(self.folder / f"server{len(self.daemons)}", *args))

    def serve(self, *args):
        return self.new_server(*args).start()

    def new_worker(self, server, *args):
        log = self.folder / f"worker{len(self.daemons)}.log"
        arguments = "worker", "--server", server.grpc, "--data", server.data, "--jobs", 1, *args
        return self.add(Daemon(log, *arguments))

    def work(self, server, *args):
        return self.new_worker(server, *args).start()

    def close(self):
        for daemon in reversed(self.daemons):
            if daemon.process:
                daemon.stop()
