"""What can be checked of deploy/ without a container engine."""
import json
import os
import re
import shlex
import shutil
import signal
import socket
import subprocess
from pathlib import Path

import pytest
from harness import ENVIRONMENT, FROM_CONDA, ROOT, WAVEGATE, wait_for
from kernels import RACY

DEPLOY = ROOT / "deploy"
ANY_PORT = ("--http", "127.0.0.1:0", "--grpc", "127.0.0.1:0")


def run(*command, status=0, **options):
    process = subprocess.run(list(map(str, command)), capture_output=True, encoding="utf-8", **options)
    assert status in (None, process.returncode), process.stdout[-4000:] + process.stderr[-4000:]
    return process


def assert_flags_exist(arguments):
    known = set(re.findall(r"--[\w-]+", run(WAVEGATE, arguments[0], "--help").stdout))
    assert {argument.split("=")[0] for argument in arguments if argument.startswith("--")} <= known


def test_quickstart(tmp_path):
    data = tmp_path / "a data folder"
    environment = {**ENVIRONMENT, "WAVEGATE_BIN": str(WAVEGATE.parent), "WAVEGATE_DATA": str(data)}
    try:
        first, second = (run(DEPLOY / "quickstart", *ANY_PORT, env=environment).stdout for _ in range(2))
        assert first.splitlines()[:-1] == second.splitlines()[:-1]
        assert (data / "http-address").read_text() in first and (data / "token").read_text() not in first
        jobs = json.loads(run(WAVEGATE, "job", "list", "--format", "json", env=environment).stdout)["jobs"]
        assert [(job["verdict"], job["summary"]["validated"]) for job in jobs] == [
            ("CLEAN", 10),
            ("HAZARD", 10),
        ] * 2
        assert f"/jobs/{jobs[1]['id']}#sign-in=" in second.splitlines()[-1]
        before = json.loads(
            run(
                WAVEGATE, "job", "report", jobs[1]["id"], "--format", "json", env=environment, status=1
            ).stdout
        )
        replays = before["files"][0]["kernels"][0]["replays"]
        assert [replay["shape"]["k"] for replay in replays if not replay["fingerprints"]] == [32]
    finally:
        os.kill(int((data / "pid").read_text()), signal.SIGTERM)
        wait_for(lambda: not (data / "pid").exists())


def test_metrics_and_alert_rules(server, tool):
    promtool = tool("promtool")
    server.get("/v1/jobs")
    metrics = server.request("GET", "/metrics", token=None, status=200).body.decode()
    run(promtool, "check", "metrics", input=metrics)
    run(promtool, "check", "config", DEPLOY / "prometheus" / "prometheus.yml")
    run(promtool, "test", "rules", "alerts.yml", cwd=Path(__file__).parent)
    used = set(re.findall(r"wavegate_\w+", (DEPLOY / "prometheus" / "rules.yml").read_text()))
    assert used <= set(re.findall(r"^wavegate_\w+", metrics, re.M))


def test_prometheus_scrapes_a_server_and_evaluates_the_rules(idle_server, tool, tmp_path):
    idle_server.create(RACY)
    settings = shutil.copytree(DEPLOY / "prometheus", tmp_path / "settings") / "prometheus.yml"
    settings.write_text(settings.read_text().replace("server:8470", idle_server.http).replace("15s", "1s"))
    address = f"127.0.0.1:{free_port()}"
    flags = f"--config.file={settings}", f"--storage.tsdb.path={tmp_path}/data"
    prometheus = subprocess.Popen([tool("prometheus"), *flags, f"--web.listen-address={address}"])

    def value_of(query):
        answer = run(tool("promtool"), "query", "instant", f"http://{address}", query, status=None).stdout
        return re.findall(r"=> (\S+)", answer)

    try:
        assert wait_for(lambda: value_of("wavegate:tasks_unfinished:max")) == ["1"]
        assert wait_for(lambda: value_of('ALERTS{alertname="WavegateNoWorkers"}')) == ["1"]
    finally:
        prometheus.kill()
        prometheus.wait()


def test_compose(tool):
    secrets = dict.fromkeys(["POSTGRES_PASSWORD", "WAVEGATE_ADMIN_TOKEN", "WAVEGATE_WORKER_TOKEN"], "secret")
    command = (
        tool("docker-compose"),
        "--file",
        DEPLOY / "compose" / "compose.yaml",
        "config",
        "--format",
        "json",
    )
    services = json.loads(run(*command, env={**ENVIRONMENT, **secrets}).stdout)["services"]
    for name in ("server", "worker"):
        assert_flags_exist(services[name]["command"])
    assert not services["worker"]["networks"].keys() & services["postgres"]["networks"].keys()


@pytest.mark.skipif(FROM_CONDA, reason="the image is built from Debian's packages")
def test_the_image_gets_the_libraries_that_the_programs_load():
    packages = run(
        DEPLOY / "runtime-packages", *WAVEGATE.parent.glob("wavegate*")
    ).stdout.split()
    assert {"libc6", "libpq5", "libseccomp2"} <= set(packages)
    assert not [package for package in packages if "llvm" in package]


@pytest.mark.parametrize("unit", sorted((DEPLOY / "systemd").iterdir()), ids=lambda unit: unit.name)
def test_systemd(unit, tool, tmp_path):
    text = unit.read_text().replace("ExecStart=wavegate", f"ExecStart={WAVEGATE}")
    (tmp_path / unit.name).write_text(text)
    assert unit.name not in run(tool("systemd-analyze"), "verify", tmp_path / unit.name).stderr
    assert_flags_exist(shlex.split(re.search(r"^ExecStart=(.*)", text, re.M)[1])[1:])


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@pytest.fixture
def kubectl(tool, tmp_path):
    """The start of a kubectl command for a real API server, which has no nodes."""
    etcd, apiserver, client = tool("etcd"), tool("kube-apiserver"), tool("kubectl")
    clients, peers, port = f"http://127.0.0.1:{free_port()}", f"http://127.0.0.1:{free_port()}", free_port()
    key = tmp_path / "key.pem"
    run("openssl", "genrsa", "-out", key, 2048)
    (tmp_path / "tokens.csv").write_text("test-token,admin,1,system:masters\n")
    commands = [
        [
            etcd,
            f"--data-dir={tmp_path}/etcd",
            f"--listen-client-urls={clients}",
            f"--advertise-client-urls={clients}",
            f"--listen-peer-urls={peers}",
            f"--initial-advertise-peer-urls={peers}",
            f"--initial-cluster=default={peers}",
        ],
        [
            apiserver,
            f"--etcd-servers={clients}",
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            "--endpoint-reconciler-type=none",
            f"--secure-port={port}",
            f"--cert-dir={tmp_path}",
            f"--token-auth-file={tmp_path}/tokens.csv",
            "--service-account-issuer=test",
            f"--service-account-key-file={key}",
            f"--service-account-signing-key-file={key}",
            "--service-cluster-ip-range=10.0.0.0/24",
        ],
    ]
    command = (
        client,
        "--kubeconfig=/dev/null",
        f"--server=https://127.0.0.1:{port}",
        "--token=test-token",
        f"--certificate-authority={tmp_path}/apiserver.crt",
        f"--cache-dir={tmp_path}/cache",
    )
    with open(tmp_path / "cluster.log", "wb") as log:
        processes = [subprocess.Popen(arguments, stdout=log, stderr=log) for arguments in commands]
    try:
        wait_for(lambda: run(*command, "get", "--raw=/readyz", status=None).returncode == 0, 280)
        yield command
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_kubernetes(kubectl, tmp_path):
    apply = (*kubectl, "apply", "--validate=strict", "--warnings-as-errors", "--kustomize")
    run(*apply, DEPLOY / "kubernetes")
    deployments = json.loads(
        run(*kubectl, "get", "deployments", "--namespace=wavegate", "--output=json").stdout
    )["items"]
    assert len(deployments) == 2
    for deployment in deployments:
        assert_flags_exist(deployment["spec"]["template"]["spec"]["containers"][0]["args"])

    misspelt = shutil.copytree(DEPLOY / "kubernetes", tmp_path / "misspelt") / "worker.yaml"
    misspelt.write_text(misspelt.read_text().replace("minReplicas", "minReplica"))
    assert "minReplica" in run(*apply, misspelt.parent, status=1).stderr
