"""Folders of launch files and shapes with names, through the service."""
from replays import compile_opencl, rows


def test_submit_gives_what_check_gives(server, wavegate, root, tmp_path):
    layers = root / "examples" / "layers"
    code = compile_opencl(layers / "layers.cl", "gfx942", tmp_path / "layers.co", "-cl-kernel-arg-info")
    flags = code, "--launch", layers, "--shape=seq=3,heads=2", "--save-outputs"
    local = wavegate.check(*flags, tmp_path / "local", status=0)
    assert rows(server.cli_json("submit", *flags, tmp_path / "remote")) == rows(local)
    assert [row["outcome"] for row in rows(local)] == ["VALIDATED"] * 2

    def saved(folder):
        return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*.npy")}
    assert len(saved(tmp_path / "local")) == 3 and saved(tmp_path / "remote") == saved(tmp_path / "local")


def test_the_api_refuses_a_shape_that_is_not_well_named(server, root):
    seq = {"name": "seq", "value": 3}
    for shape in {"sizes": [seq, seq]}, {"sizes": [{"name": "a b"}]}, {"m": 1, "n": 1, "sizes": [seq]}:
        file = server.upload(root / "examples" / "late-wait" / "after.s")
        job = {"inputs": [{"file": file}], "options": {"shapes": [shape]}}
        answer = server.request("POST", "/v1/jobs", job, status=400)
        assert "size" in answer.message()
