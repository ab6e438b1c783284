#pragma once

// A vector of 16 floats as two vectors of eight. simd.h includes the header with those first.
namespace fluister::cpu {
namespace {

inline constexpr int kFloatTilePanels = 1;

struct Floats {
  eight::Floats low;
  eight::Floats high;
};

inline Floats splat(float value) { return {eight::splat(value), eight::splat(value)}; }

template <typename Element>
Floats load(const Element* from) {
  return {eight::load(from), eight::load(from + 8)};
}

template <typename Element>
void store(Floats x, Element* to) {
  store(x.low, to);
  store(x.high, to + 8);
}

inline Floats operator+(Floats a, Floats b) { return {a.low + b.low, a.high + b.high}; }
inline Floats operator-(Floats a, Floats b) { return {a.low - b.low, a.high - b.high}; }
inline Floats operator*(Floats a, Floats b) { return {a.low * b.low, a.high * b.high}; }
inline Floats operator/(Floats a, Floats b) { return {a.low / b.low, a.high / b.high}; }
inline Floats multiply_add(Floats a, Floats b, Floats c) {
  return {multiply_add(a.low, b.low, c.low), multiply_add(a.high, b.high, c.high)};
}
inline Floats absolute(Floats x) { return {absolute(x.low), absolute(x.high)}; }
inline Floats square_root(Floats x) { return {square_root(x.low), square_root(x.high)}; }
inline Floats maximum(Floats a, Floats b) { return {maximum(a.low, b.low), maximum(a.high, b.high)}; }
inline Floats minimum(Floats a, Floats b) { return {minimum(a.low, b.low), minimum(a.high, b.high)}; }

inline Floats keep_above(Floats x, Floats test, Floats limit) {
  return {keep_above(x.low, test.low, limit.low), keep_above(x.high, test.high, limit.high)};
}

inline Floats add_to_exponent(Floats x, Floats amount) {
  return {add_to_exponent(x.low, amount.low), add_to_exponent(x.high, amount.high)};
}

inline float sum_of(Floats x) { return sum_of(x.low + x.high); }
inline float largest_of(Floats x) { return largest_of(maximum(x.low, x.high)); }

// The low half of the result is the sum of the two halves of `a`, and the high half is that of `b`.
inline Floats fold_halves(Floats a, Floats b) { return {a.low + a.high, b.low + b.high}; }

// The larger of two sums: that of the low eight lanes, and that of the high eight.
inline float larger_half_sum(Floats x) {
  const float low = sum_of(x.low);
  const float high = sum_of(x.high);
  return low > high ? low : high;
}

inline Floats hadamard(Floats x) {
  const eight::Floats low = hadamard(x.low);
  const eight::Floats high = hadamard(x.high);
  return {low + high, low - high};
}

inline void store_quads(Floats a, Floats b, Floats c, Floats d, std::uint8_t* to) {
  store_quads(a.low, b.low, c.low, d.low, to);
  store_quads(a.high, b.high, c.high, d.high, to + 32);
}

}  // namespace
}  // namespace fluister::cpu
