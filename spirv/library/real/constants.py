"""Derives float_constants.h and double_constants.h. Needs mpmath.

Each series is the shortest polynomial whose weighted error is a small part of a unit in the last
place. Its coefficients are rounded one at a time, refitting the rest to make up for each.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from mpmath import mp, mpf

mp.prec = 200
NODES = 96

Function = Callable[[mpf], mpf]


@dataclass
class Format:
    name: str
    precision: int
    word_bits: int
    largest_exponent: int
    suffix: str

    def round(self, value: mpf) -> mpf:
        with mp.workprec(self.precision):
            return +value

    def literal(self, value: mpf) -> str:
        fraction, exponent = float(value).hex().split("p")
        return f"{fraction.rstrip('0')}p{exponent}{self.suffix}"

    def erfc_limit(self) -> mpf:
        """Where erfc has rounded to zero."""
        return mp.ceil(mp.sqrt((self.largest_exponent + self.precision) * mp.ln2))


@dataclass
class Series:
    name: str
    formula: str
    function: Function
    interval: tuple[mpf, mpf]
    weight: Function
    """How an error in the polynomial shows in the relative error of the final result."""
    ulps: float = 0.2


def odd(name: str, function: Function, end: mpf) -> Series:
    def series(t: mpf) -> mpf:
        return (function(mp.sqrt(t)) / mp.sqrt(t) - 1) / t

    def weight(t: mpf) -> mpf:
        return t * mp.sqrt(t) / function(mp.sqrt(t))

    return Series(name, f"{name}(x) = x + x³ · p(x²)", series, (mpf(0), end**2), weight)


def erfc_slow_part(t: mpf) -> mpf:
    x = 2 * (1 + t) / (1 - t)
    return mp.erfc(x) * mp.exp(x * x) * (x + 2)


def stirling_correction(t: mpf) -> mpf:
    x = 1 / mp.sqrt(t)
    return (mp.loggamma(x) - (x - 0.5) * mp.log(x) + x - mp.log(2 * mp.pi) / 2) * x


def all_series(real: Format) -> list[Series]:
    eighth_turn = mp.pi / 4 + 0.01
    root = mp.sqrt(2)
    erfc_limit = real.erfc_limit()
    relaxed = [
        Series(
            "log2",
            "log2(1 + x) = x · p(x)",
            lambda t: mp.log1p(t) / t / mp.ln2,
            (1 / root - 1, root - 1),
            lambda t: t * mp.ln2 / mp.log1p(t),
            ulps=1,
        ),
    ]
    return [
        *(relaxed if real.name == "float" else []),
        Series(
            "exp",
            "e^x = 1 + x + x² · p(x)",
            lambda t: (mp.expm1(t) - t) / t**2,
            (-mp.ln2 / 2, mp.ln2 / 2),
            lambda t: t * t / mp.expm1(t),
            ulps=0.4,
        ),
        Series(
            "exp2",
            "2^x = 1 + x · p(x)",
            lambda t: (2**t - 1) / t,
            (mpf(-0.5), mpf(0.5)),
            lambda t: t / 2**t,
        ),
        Series(
            "log",
            "ln(1 + x) = x + x² · p(x)",
            lambda t: (mp.log1p(t) - t) / t**2,
            (1 / root - 1, root - 1),
            lambda t: t * t / mp.log1p(t),
        ),
        Series(
            "atanh",
            "2 · atanh(x) = 2x + ⅔ x³ + x⁵ · p(x²)",
            lambda t: (2 * mp.atanh(mp.sqrt(t)) / mp.sqrt(t) - 2 - 2 * t / 3) / t**2,
            (mpf(0), ((root - 1) / (root + 1)) ** 2),
            lambda t: t * t / 2,
            ulps=0.2 / real.largest_exponent,
        ),
        odd("sin", mp.sin, eighth_turn),
        Series(
            "cos",
            "cos(x) = 1 + x² · p(x²)",
            lambda t: (mp.cos(mp.sqrt(t)) - 1) / t,
            (mpf(0), eighth_turn**2),
            lambda t: t,
        ),
        odd("tan", mp.tan, eighth_turn),
        odd("asin", mp.asin, mpf(0.5)),
        odd("atan", mp.atan, mpf(1)),
        odd("sinh", mp.sinh, mpf(1)),
        Series(
            "erf",
            "erf(x) = x + x · p(x²)",
            lambda t: mp.erf(mp.sqrt(t)) / mp.sqrt(t) - 1,
            (mpf(0), mpf(1)),
            lambda t: mpf(1),
        ),
        Series(
            "erfc",
            "erfc(x) = e^(-x²) · p((x - 2) / (x + 2)) / (x + 2)",
            erfc_slow_part,
            (mpf(-0.6), (erfc_limit - 2) / (erfc_limit + 2)),
            lambda t: 1 / erfc_slow_part(t),
            ulps=1,
        ),
        Series(
            "log_gamma",
            "ln Γ(2 + x) = x · p(x)",
            lambda t: mp.loggamma(2 + t) / t,
            (mpf(-0.5), mpf(0.5)),
            lambda t: mpf(1),
            ulps=0.4,
        ),
        Series(
            "stirling",
            "ln Γ(x) = (x - ½)(ln x - 1) + STIRLING_OFFSET + p(1 / x²) / x",
            stirling_correction,
            (mpf(0), mpf(1) / 64),
            mp.sqrt,
            ulps=0.02,
        ),
    ]


def fit(series: Series, real: Format) -> list[mpf]:
    """Least squares on Chebyshev nodes, which comes close to the least maximum error."""
    low, high = series.interval
    nodes = [low + (high - low) * (1 + mp.cospi((k + 0.5) / NODES)) / 2 for k in range(NODES)]
    weights = [series.weight(t) for t in nodes]
    wanted = [w * series.function(t) for t, w in zip(nodes, weights, strict=True)]
    columns = [weights]
    for terms in count(2):
        columns.append([value * t for value, t in zip(columns[-1], nodes, strict=True)])
        products = mp.matrix([[mp.fdot(a, b) for b in columns] for a in columns])
        rest, coefficients = wanted, []
        for first in range(terms):
            projections = [mp.fdot(column, rest) for column in columns[first:]]
            coefficient = real.round(mp.lu_solve(products[first:, first:], projections)[0])
            rest = [r - coefficient * value for r, value in zip(rest, columns[first], strict=True)]
            coefficients.append(coefficient)
        if max(map(abs, rest)) < series.ulps * mpf(2) ** -real.precision:
            break
    return coefficients


def series_text(series: Series, real: Format) -> str:
    highest, *others = (real.literal(value) for value in reversed(fit(series, real)))
    steps = "".join(f"    p = fma(p, t, {coefficient});\n" for coefficient in others)
    return (
        f"// {series.formula}\nstatic real {series.name}_series(real t) {{\n"
        f"    real p = {highest};\n{steps}    return p;\n}}\n"
    )


def constants_text(real: Format) -> str:
    """Each constant in as many parts as the functions need, each the rounded rest of the last."""
    constants = {
        "PI": (mp.pi, 3),
        "ONE_OVER_PI": (1 / mp.pi, 2),
        "DEGREES_PER_RADIAN": (180 / mp.pi, 1),
        "RADIANS_PER_DEGREE": (mp.pi / 180, 1),
        "LN_2": (mp.ln2, 2),
        "LN_10": (mp.ln10, 2),
        "LN_PI": (mp.log(mp.pi), 2),
        "LOG2_E": (1 / mp.ln2, 2),
        "LOG10_E": (1 / mp.ln10, 2),
        "SQRT_HALF": (mp.sqrt(0.5), 1),
        "TWO_THIRDS": (mpf(2) / 3, 2),
        "STIRLING_OFFSET": ((mp.log(2 * mp.pi) - 1) / 2, 2),
        "ERFC_LIMIT": (real.erfc_limit(), 1),
    }
    text = ""
    for name, (value, parts) in constants.items():
        for suffix in ["", "_LOW", "_LOWER"][:parts]:
            text += f"#define {name}{suffix} {real.literal(real.round(value))}\n"
            value -= real.round(value)
    return text


def two_over_pi_text(real: Format) -> str:
    bits = real.word_bits
    with mp.workprec(2 * real.largest_exponent + 4 * bits):
        indices = range(real.largest_exponent // bits + 5)
        words = [int(mp.ldexp(2 / mp.pi, bits * index)) % 2**bits for index in indices]
    literals = [f"0x{word:0{bits // 4}X}," for word in words]
    rows = "".join(f"    {' '.join(literals[at : at + 4])}\n" for at in range(0, len(words), 4))
    return (
        "// The first word is the integer part.\n"
        f"static constant word TWO_OVER_PI_WORDS[] = {{\n{rows}}};\n"
    )


def main() -> None:
    for real in [Format("float", 24, 32, 127, "f"), Format("double", 53, 64, 1023, "")]:
        parts = ["// Generated by constants.py.\n", constants_text(real), two_over_pi_text(real)]
        parts += [series_text(series, real) for series in all_series(real)]
        Path(__file__).with_name(f"{real.name}_constants.h").write_text("\n".join(parts))


if __name__ == "__main__":
    main()
