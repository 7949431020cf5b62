// A GEMM with arguments of its own, as Triton would write it: D = A B, with no alpha, beta or batch.
kernel __attribute__((reqd_work_group_size(8, 8, 1))) void outside_gemm(
    global const float* a, global const float* b, global float* d, uint m, uint n, ulong k, uint unused,
    uint a_row_bytes, uint unit_stride) {
  const uint row = __builtin_amdgcn_workgroup_id_x() * 8 + __builtin_amdgcn_workitem_id_x();
  const uint column = __builtin_amdgcn_workgroup_id_y() * 4 + __builtin_amdgcn_workitem_id_y();
  if (row >= m || column >= n || __builtin_amdgcn_workitem_id_y() >= 4) return;
  float sum = 0;
  for (uint i = 0; i < k; ++i) sum += a[row * a_row_bytes / 4 + i * unit_stride] * b[column * k + i];
  d[column * m + row] = sum;
}
