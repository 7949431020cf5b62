"""The static pass on a slice of Debian's hipBLASLt and rocBLAS. docs/shipped-kernels.md has the sweep."""
import pytest

# Each has a pattern that is safe only because some paths cannot be taken.
CLEAN = {
    "loop counts and activation calls": "hipblaslt/TensileLibrary_SS_SS_HA_Bias_SAV_UA_Type_SS_*_gfx908.co",
    "split-K in one launch": "hipblaslt/*_HH_HH_HA_Bias_SAV_Type_HH_HPA_*_Ailk_Bljk_*_Dijk_gfx90a.co",
    "an epilogue picked by parity": "rocblas/*_Type_ZZ_Contraction_l_Ailk_BjlkC_Cijk_Dijk_gfx90a.co",
    "wave32": "hipblaslt/TensileLibrary_BB_SB_HA_Bias_SAV_UA_Type_BS_HPA_*_gfx1100.co",
    "expert scheduling": "hipblaslt/*_F8F8_BF8_HA_Bias_SABV_SAV_UA_Type_F8B_HPA_*_Alik_Bljk_*_gfx1201.co",
}


@pytest.mark.parametrize("pattern", CLEAN.values(), ids=CLEAN.keys())
def test_shipped_kernels_draw_no_error_and_no_gap(wavegate, corpus, pattern):
    files = sorted(corpus.glob(pattern))
    assert files
    assert wavegate.check(*files, "--only", "static", status=0)["summary"]["kernels"] >= len(files)


def test_of_the_compiled_helpers_only_reductions_of_unknown_size_are_inconclusive(wavegate, corpus):
    report = wavegate.check(corpus / "hipblaslt/Kernels.so-000-gfx90a.hsaco", "--only", "static", status=3)
    assert {(kernel["name"].split("_")[-1], gap["cause"], kernel["lds"]["workgroups"][0]["source"])
            for kernel in report["files"][0]["kernels"] for gap in kernel["gaps"]} == {
                ("Reduction", "lds-unchecked", "UNKNOWN")}


def test_a_compiled_gemm_is_checked_at_the_size_that_its_solution_launches(wavegate, corpus):
    (library,) = corpus.glob("rocblas/*_Type_BB_HPA_*_Alik_Bjlk_Cijk_Dijk_fallback_gfx90a-xnack+.hsaco")
    small = [library, "--kernel=*_BH_MT16x16x16_SE_*"]
    report = wavegate.check(*small, "--shape=16x16x16", status=0)
    assert {tuple(kernel["lds"]["workgroups"][0]["block"]) for kernel in report["files"][0]["kernels"]} == {
        (64, 1, 1)}
    assert wavegate.check(*small, "--only=static", status=3)["summary"]["errors"] == 0


def test_a_shipped_hazard_is_found(wavegate, corpus):
    library = corpus / "rocblas/TensileLibrary_Type_BB_HPA_Contraction_l_Ailk_Bljk_Cijk_Dijk_gfx90a.co"
    report = wavegate.check(library, "--only", "static", status=1)
    errors = {tuple(finding[end]["text"].split()[0] for end in ("producer", "consumer"))
              for kernel in report["files"][0]["kernels"] for finding in kernel.get("findings", [])
              if finding["severity"] == "ERROR"}
    assert errors == {("ds_read_u16_d16_hi", "buffer_load_short_d16_hi")}
