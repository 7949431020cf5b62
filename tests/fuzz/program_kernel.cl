// The code of the program that the `messages` and `captures` targets act out.
__global int total;

__kernel void add(__global int* values, __global int* __global* others, int step) {
  const int item = __builtin_amdgcn_workitem_id_x();
  values[item] += step + total;
  if (step > 1) *others[item] = item;
}
