// References in long double for the maths functions that C lacks, and inputs that test them hard.
#pragma once

#include "check.hpp"

namespace reference {

using Wide = long double;

constexpr Wide pi = 3.141592653589793238462643383279502884L;
constexpr Wide infinity = std::numeric_limits<Wide>::infinity();
constexpr Wide nan = std::numeric_limits<Wide>::quiet_NaN();

inline Wide sinpi(Wide x) {
    Wide turns = std::remainder(x, 2.0L);
    if (std::fabs(turns) > 0.5L)
        turns = std::copysign(1.0L, turns) - turns;
    return turns == 0 ? std::copysign(0.0L, x) : std::sin(pi * turns);
}

inline Wide cospi(Wide x) {
    return std::sin(pi * (0.5L - std::fabs(std::remainder(x, 2.0L))));
}

inline Wide powr(Wide x, Wide y) {
    bool undefined = x < 0 || std::isunordered(x, y) || (x == 1 && std::isinf(y)) ||
                     (y == 0 && (x == 0 || std::isinf(x)));
    return undefined ? nan : std::pow(std::fabs(x), y);
}

inline Wide pown(Wide x, int n) {
    Wide power = std::pow(std::fabs(x), Wide(n));
    return n % 2 == 0 ? power : std::copysign(power, x);
}

inline Wide rootn(Wide x, int n) {
    if (n == 0 || (x < 0 && n % 2 == 0))
        return nan;
    Wide root = std::pow(std::fabs(x), 1.0L / n);
    return n % 2 == 0 ? root : std::copysign(root, x);
}

template <class T> Wide fract(Wide x) {
    if (x == 0 || std::isinf(x))
        return std::copysign(0.0L, x);
    return std::min<Wide>(T(x - std::floor(x)), 1 - Wide(std::numeric_limits<T>::epsilon()) / 2);
}

inline Wide ilogb(Wide x) {
    if (x == 0)
        return std::numeric_limits<int>::min();
    return std::isfinite(x) ? std::ilogb(x) : std::numeric_limits<int>::max();
}

inline Wide frexp_exponent(Wide x) {
    return x == 0 || !std::isfinite(x) ? 0 : std::ilogb(x) + 1;
}

// The seven low bits of the quotient that `remainder` implies, with its sign.
inline Wide quotient_bits(Wide x, Wide y) {
    if (std::isnan(std::remainder(x, y)) || std::isinf(y))
        return 0;
    Wide rest = std::fmod(std::fabs(x), 128 * std::fabs(y));
    int bits = int(std::rint((rest - std::remainder(rest, y)) / std::fabs(y))) % 128;
    return std::signbit(x) == std::signbit(y) ? bits : -bits;
}

inline Wide gamma_sign(Wide x) {
    if (x > 0)
        return 1;
    if (std::isnan(x) || x == std::floor(x))
        return 0;
    return std::fmod(std::floor(x), 2.0L) == 0 ? 1 : -1;
}

inline Wide maxmag(Wide x, Wide y) {
    return std::fabs(x) > std::fabs(y) ? x : std::fabs(y) > std::fabs(x) ? y : std::fmax(x, y);
}

inline Wide minmag(Wide x, Wide y) {
    return std::fabs(x) < std::fabs(y) ? x : std::fabs(y) < std::fabs(x) ? y : std::fmin(x, y);
}

// The error in units of the last place of T. A wrong NaN, infinity or sign of zero is infinite.
template <class T> Wide ulps(Wide found, Wide wanted) {
    using Limits = std::numeric_limits<T>;
    if (std::isnan(found) || std::isnan(wanted))
        return std::isnan(found) && std::isnan(wanted) ? 0 : infinity;
    if (std::signbit(found) != std::signbit(wanted) || (std::isinf(wanted) && found != wanted))
        return infinity;
    Wide beyond = std::ldexp(1.0L, Limits::max_exponent);
    Wide size = std::min(std::fabs(wanted), beyond);
    int exponent = std::ilogb(std::clamp<Wide>(size, Limits::min(), Limits::max()));
    Wide error = std::fabs(std::min(std::fabs(found), beyond) - size);
    return std::ldexp(error, Limits::digits - 1 - exponent);
}

template <class T> std::vector<T> special_values() {
    using Limits = std::numeric_limits<T>;
    Wide epsilon = Limits::epsilon();
    std::vector<T> values;
    for (Wide size : std::initializer_list<Wide>{0,
                                                 Limits::denorm_min(),
                                                 Limits::min(),
                                                 epsilon,
                                                 0.25,
                                                 0.5 - epsilon / 4,
                                                 0.5,
                                                 1 - epsilon / 2,
                                                 1,
                                                 1 + epsilon,
                                                 1.5,
                                                 pi / 2,
                                                 2,
                                                 2.5,
                                                 3,
                                                 pi,
                                                 10,
                                                 1 / epsilon - 0.5,
                                                 1 / epsilon + 1,
                                                 2 / epsilon,
                                                 Limits::max(),
                                                 infinity,
                                                 nan}) {
        values.push_back(T(size));
        values.push_back(T(-size));
    }
    return values;
}

// Mixes numbers of any size, of everyday size, near the limits of `exp`, and near 1 or k · π/2.
template <class T> T random_value(std::mt19937_64 &generator) {
    using Limits = std::numeric_limits<T>;
    Wide unit = std::ldexp(Wide(int64_t(generator())), -63);
    int least = Limits::min_exponent - Limits::digits;
    switch (generator() % 8) {
    case 0:
        return T(std::ldexp(unit, least + generator() % (Limits::max_exponent - least + 1)));
    case 1:
        return T(std::ldexp(unit, generator() % Limits::digits));
    case 2:
        return T(unit * least * 0.75L);
    case 3:
        return T(1 + std::ldexp(unit, -int(generator() % Limits::digits)));
    case 4:
        return T(std::rint(std::ldexp(unit, generator() % 48)) * pi / 2);
    case 5:
        return T(unit * 32);
    case 6:
        return T(unit * 4);
    default:
        return T(unit);
    }
}

} // namespace reference
