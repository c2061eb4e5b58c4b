// AMD's matrix instructions of 16 x 16, lane by lane. A part of builtins.h.
//
// The layouts are those of AMD's matrix instruction calculator. Each instruction exists only on the
// chips that have it.
#pragma once

namespace hip_double {

template <typename T, int kCount>
using Vector = T __attribute__((ext_vector_type(kCount)));

inline float Widen(float value) { return value; }
inline float Widen(_Float16 value) { return value; }
inline float Widen(short bfloat) { return __uint_as_float(static_cast<unsigned>(bfloat) << 16); }

// D = A B + C. Lane L holds row L % 16 of A, and column L % 16 of B and D. `term(L, e)` and
// `row(L, e)` place element e of its operands and of its sums. An idle lane traps, and so do two
// lanes that disagree about an element which both hold.
template <typename T, int kTerms, int kSums, typename Term, typename Row>
Vector<float, kSums> MultiplyMatrices(Vector<T, kTerms> a, Vector<T, kTerms> b,
                                      Vector<float, kSums> c, Term term, Row row) {
  struct Operands {
    float a[kTerms], b[kTerms];
  } own;
  for (int e = 0; e < kTerms; ++e) {
    own.a[e] = Widen(static_cast<T>(a[e]));
    own.b[e] = Widen(static_cast<T>(b[e]));
  }
  const Wave<Operands> wave(own);
  const int lane = __lane_id();
  bool seen[16] = {};
  for (int group = 0; group < warpSize; group += 16) {
    if (!wave.active(group + lane % 16)) __builtin_trap();
    const Operands column = wave[group + lane % 16];
    if (seen[term(group, 0)]) {
      const Operands twin = wave[lane % 16];
      if (__builtin_memcmp(&column, &twin, sizeof twin) != 0) __builtin_trap();
      continue;
    }
    seen[term(group, 0)] = true;
    for (int sum = 0; sum < kSums; ++sum) {
      // The lanes of one group of 16 hold the same terms.
      const Operands line = wave[group + row(lane, sum)];
      for (int e = 0; e < kTerms; ++e) c[sum] += line.a[e] * column.b[e];
    }
  }
  return c;
}

template <typename T, int kTerms>
Vector<float, 4> Mfma(Vector<T, kTerms> a, Vector<T, kTerms> b, Vector<float, 4> c) {
  return MultiplyMatrices<T, kTerms, 4>(
      a, b, c, [](int lane, int e) { return kTerms * (lane / 16) + e; },
      [](int lane, int e) { return 4 * (lane / 16) + e; });
}

template <typename T>
Vector<float, 8> WmmaGfx11(Vector<T, 16> a, Vector<T, 16> b, Vector<float, 8> c) {
  return MultiplyMatrices<T, 16, 8>(
      a, b, c, [](int, int e) { return e; }, [](int lane, int e) { return 2 * e + lane / 16; });
}

template <typename T>
Vector<float, 8> WmmaGfx12(Vector<T, 8> a, Vector<T, 8> b, Vector<float, 8> c) {
  return MultiplyMatrices<T, 8, 8>(
      a, b, c, [](int lane, int e) { return 8 * (e / 4) + 4 * (lane / 16) + e % 4; },
      [](int lane, int e) { return 8 * (lane / 16) + e; });
}

}  // namespace hip_double

// MFMA's last three arguments are modifiers, which are taken to be 0.
#if defined(__gfx908__) || defined(__gfx90a__) || defined(__gfx942__) || defined(__gfx950__)
#define __builtin_amdgcn_mfma_f32_16x16x4f32(a, b, c, ...) hip_double::Mfma<float, 1>(a, b, c)
#define __builtin_amdgcn_mfma_f32_16x16x16f16(a, b, c, ...) hip_double::Mfma<_Float16, 4>(a, b, c)
#ifndef __gfx908__
#define __builtin_amdgcn_mfma_f32_16x16x16bf16_1k(a, b, c, ...) hip_double::Mfma<short, 4>(a, b, c)
#endif
#elif defined(__gfx1100__) || defined(__gfx1101__) || defined(__gfx1102__) || \
    defined(__gfx1103__) || defined(__gfx1150__) || defined(__gfx1151__)
#define __builtin_amdgcn_wmma_f32_16x16x16_f16_w32 hip_double::WmmaGfx11<_Float16>
#define __builtin_amdgcn_wmma_f32_16x16x16_bf16_w32 hip_double::WmmaGfx11<short>
#elif defined(__gfx1200__) || defined(__gfx1201__)
#define __builtin_amdgcn_wmma_f32_16x16x16_f16_w32_gfx12 hip_double::WmmaGfx12<_Float16>
#define __builtin_amdgcn_wmma_f32_16x16x16_bf16_w32_gfx12 hip_double::WmmaGfx12<short>
#endif
