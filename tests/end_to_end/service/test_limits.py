"""Input past each default limit, and clients that hold on to the server."""
import http.client
import os
import socket
import struct
import zlib
from concurrent.futures import ThreadPoolExecutor

import pytest
from engines import UNBOUNDED_REPLAY, UNBOUNDED_STEPS, crash_endless_kernel
from kernels import CLEAN, LAUNCH, RACY, STATIC, library
from sanitizer import MEMORY_IS_REAL
from sources import CLEAN as SOUND
from sources import ENDLESS, kernels_of

MIB = 1 << 20
GIB = 1 << 30


@pytest.fixture
def capped(fleet, database):
    """Its engines cannot hold what the limits keep out, and have seconds to refuse a file."""
    server = fleet.serve(
        "--database", database, "--workers", 1, "--max-engine-bytes", "1GiB", "--max-open-seconds", 20
    )
    yield server
    server.cli("submit", CLEAN, "--only", "static")
    if MEMORY_IS_REAL:
        assert server.peak_memory() < 150 * MIB


def bomb(path, declared):
    """A compressed bundle that unpacks to 3 GiB."""
    deflate = zlib.compressobj(9)
    first, block = (deflate.compress(bytes(16 * MIB)) + deflate.flush(zlib.Z_FULL_FLUSH) for _ in range(2))
    payload = first + block * 191
    path.write_bytes(struct.pack("<4sHHIIQ", b"CCOB", 2, 0, 24 + len(payload), declared, 0) + payload)


def sparse(path):
    with open(path, "wb") as file:
        file.write(b"\x7fELF")
        file.truncate(2 * GIB + 1)


def many_kernels(path):
    symbols = "".join(f".type k{i},@function\nk{i}:\ns_endpgm\n" for i in range(50_001))
    descriptors = "".join(
        f".amdhsa_kernel k{i}\n.amdhsa_next_free_vgpr 1\n.amdhsa_next_free_sgpr 1\n"
        ".amdhsa_accum_offset 4\n.end_amdhsa_kernel\n"
        for i in range(50_001)
    )
    path.write_text(f'.amdgcn_target "amdgcn-amd-amdhsa--gfx942"\n{symbols}.rodata\n{descriptors}')


@pytest.mark.parametrize(
    "make, cause",
    [
        (sparse, "--max-file-bytes"),
        (lambda path: bomb(path, 3 * GIB), "--max-unpacked-bytes"),
        (lambda path: bomb(path, MIB), "damaged"),
        (lambda path: path.write_text("s_nop 0\n" * (8 * MIB + 1)), "--max-source-bytes"),
        (many_kernels, "--max-kernels"),
    ],
    ids=["file", "bomb", "bomb that lies", "source", "kernels"],
)
def test_a_file_past_a_limit_is_refused(capped, tmp_path, make, cause):
    make(tmp_path / "large")
    assert cause in capped.cli("submit", tmp_path / "large", status=2).stderr


@pytest.mark.parametrize(
    "body, flag",
    [
        (".fill 1000001, 4, 0xbf800001", "--max-kernel-instructions"),
        (ENDLESS, "--max-workgroup-steps"),
    ],
    ids=["long", "endless"],
)
def test_a_kernel_past_a_limit_costs_itself_alone(capped, tmp_path, body, flag):
    source = library(tmp_path / "k.s", [body, SOUND])
    first, second = kernels_of(capped.cli_json("submit", source, "--grid", 1, "--block", 64, status=3))
    assert flag in first["gaps"][0]["reason"]
    assert second["verdict"] == "CLEAN"


def test_a_request_past_a_limit_is_refused(capped, api):
    def refusal(*flags):
        return capped.cli("submit", CLEAN, "--launch", LAUNCH, *flags, status=2).stderr

    assert "--max-shapes" in refusal(*(f"--shape=32x32x{4 * k}" for k in range(1, 1002)))
    assert "--max-buffer-bytes" in refusal("--shape", "32768x32768x4")
    assert "above the server's" in refusal("--shape", "32x32x4", "--max-engine-bytes", "2GiB")
    assert api.code(capped, "UploadBlob", size_bytes=2 * GIB + 1) == "OUT_OF_RANGE"
    for path, size in (("/v1/blobs", 2 * GIB + 1), ("/v1/jobs", 16 * MIB + 1)):
        capped.request("POST", path, headers={"Content-Length": size}, status=413)


def test_a_crash_costs_one_kernel_and_is_counted(fleet, database, tmp_path):
    server = fleet.serve("--database", database, "--workers", 1, *UNBOUNDED_STEPS)
    source = library(tmp_path / "k.s", [SOUND, ENDLESS, SOUND])
    with ThreadPoolExecutor() as pool:
        crashing = pool.submit(crash_endless_kernel, server.process.pid)
        report = server.cli_json("submit", source, *UNBOUNDED_REPLAY, status=3)
        crashing.result()
    assert [kernel["verdict"] for kernel in kernels_of(report)] == ["CLEAN", "INCONCLUSIVE", "CLEAN"]
    assert server.metric("wavegate_engine_crashes_total") > 0


def test_limits_that_only_a_server_has(fleet, database, tmp_path):
    server = fleet.serve(
        "--database", database, "--workers", 1, "--max-file-bytes", "1MiB", "--max-report-bytes", 9000
    )
    assert (
        "--max-file-bytes"
        in server.request("POST", "/v1/blobs", iter([bytes(MIB), b"x"]), status=413).message()
    )
    assert (
        "--max-report-bytes"
        in server.cli("submit", library(tmp_path / "k.s", [SOUND] * 500), status=2).stderr
    )
    server.cli("submit", CLEAN, "--only", "static")


@pytest.mark.parametrize("transport", ["rest", "grpc"])
def test_a_large_upload_is_streamed(idle_server, tmp_path, transport):
    large = tmp_path / "large.co"
    large.write_bytes(b"\x7fELF" + os.urandom(100_000_000))
    idle_server.create(RACY)
    before = idle_server.peak_memory()
    if transport == "rest":
        job = idle_server.create(large)
    else:
        job = idle_server.cli("submit", large, "--no-wait").stdout.strip()
    name = idle_server.get(f"/v1/jobs/{job}/submission")["inputs"][0]["file"]["sha256"]
    assert idle_server.request("GET", f"/v1/jobs/{job}/artifacts/{name}").body == large.read_bytes()
    growth = idle_server.peak_memory() - before
    print(f"100 MB up and down over {transport}: the server's peak memory grew by {growth / 1e6:.1f} MB")
    if MEMORY_IS_REAL:
        assert growth < 50_000_000


def test_idle_and_slow_connections_hold_up_nobody(server):
    """The server gives each a minute, so a job that had to wait for one would find it closed."""

    def connect(address, start):
        host, port = address.split(":")
        connection = socket.create_connection((host, int(port)))
        connection.sendall(start.encode())
        return connection

    upload = f"POST /v1/blobs HTTP/1.1\r\nAuthorization: Bearer {server.token}\r\nContent-Length: 2\r\n\r\nx"
    unfinished = {
        "": "GET /healthz HTTP/1.1\r\n\r\n",
        "GET /healthz HTTP/1.1\r\nHo": "st: x\r\n\r\n",
        upload: "y",
    }
    held = [(connect(server.http, start), rest) for start, rest in unfinished.items() for _ in range(200)]
    silent = [connect(server.grpc, "") for _ in range(200)]

    assert server.report(server.create(RACY, options=STATIC))["verdict"] == "HAZARD"
    server.cli("submit", CLEAN, "--only", "static")
    for connection in silent:
        connection.close()
    for connection, rest in held:
        connection.sendall(rest.encode())
        response = http.client.HTTPResponse(connection)
        response.begin()
        assert response.status == 200
        connection.close()
