// The integer and rounding intrinsics, on values that the compiler can't fold.
// Prints: integers: -6 6 -1 3 5 11223344 77881122 78123456 34567812 -8 ff040100 48000000 9
// Prints: thirds: 3eaaaaab 3eaaaaaa 3eaaaaab 3eaaaaaa, sums: 3f800000 3f800001 3f7fffff
// Prints: whole: 2 2 3 -3 2147483647 0 0, floats: 16777216 16777218
// Prints: 0.4769 1.9600 5.0000 0.2000 1.0000 3ff00000
// Prints: the clock moves
#include <ctime>

#include "helper.h"

__global__ void show(int one, float unit) {
  const unsigned word = 0x12345678 * one;
  printf("integers: %d %u %d %u %d %x %x %x %x %d %x %x %u\n", __mul24(0x1fffffe * one, 3),
         __umul24(0x1000002 * one, 3), __mulhi(-one, 5), umin(3 * one, 4), __hadd(4 * one, 7),
         __byte_perm(0x44332211 * one, 0, 0x0123),
         __byte_perm(0x11223344 * one, 0x55667788, 0x5432), __funnelshift_r(word, word, 8),
         __funnelshift_l(word, word, 8), __dp4a(int(0xff020304) * one, 0x11010101, 0),
         __vaddus4(0xf0020100 * one, 0x20020000), __brev(0x12 * one), __sad(-3 * one, 4, 2));

  const auto bits = [](float x) { return __float_as_uint(x); };
  const float tiny = 1e-10f * unit;
  printf("thirds: %x %x %x %x, sums: %x %x %x\n", bits(__fdiv_rn(unit, 3)),
         bits(__fdiv_rz(unit, 3)), bits(__fdiv_ru(unit, 3)), bits(__frcp_rd(3 * unit)),
         bits(__fadd_rn(unit, tiny)), bits(__fadd_ru(unit, tiny)),
         bits(__fmaf_rd(-tiny, unit, unit)));

  const float half = 2.5f * unit;
  printf("whole: %d %d %d %lld %d %u %d, floats: %.0f %.0f\n", __float2int_rn(half),
         __float2int_rz(half), __float2int_ru(half), __double2ll_rd(-half),
         __float2int_rn(3e9f * unit), __float2uint_rn(-half), __float2int_rn(nanf("") * unit),
         __int2float_rz(16777217 * one), __int2float_ru(16777217 * one));

  printf("%.4f %.4f %.4f %.4f %.4f %x\n", erfinvf(0.5f * unit), normcdfinv(0.975 * unit),
         norm3df(3 * unit, 4, 0), rhypotf(3 * unit, 4), __saturatef(half), __double2hiint(unit));

  const clock_t start = clock();
  while (clock() - start < 2000) {}
  if (clock64() > 0) printf("the clock moves\n");
}

int main() {
  show<<<1, 1>>>(1, 1.0f);
  CHECK(cudaDeviceSynchronize());
}
