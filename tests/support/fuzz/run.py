"""Builds the fuzz target of the equation language with Clang, and runs it.

What it learns, and any input that fails, stays in the folder for the next run.
"""

import argparse
import subprocess
import sys
from pathlib import Path

from hpdev import Map, systems

HERE = Path(__file__).parent
CORE = HERE.parents[2] / "csrc"
SANITIZERS = [
    "-fsanitize=fuzzer,address,undefined,float-cast-overflow",
    "-fno-sanitize-recover=all",
]
NEXT_TEXT = "\x1e"
WORDS = """
    sin( cos( tan( asin( acos( atan( atan2( sinh( cosh( tanh( exp( log( log10( sqrt( cbrt( pow(
    abs( sign( heaviside( floor( mod( min( max( where( ln( sgn( period( (0)= '= /dt d^2 d² pi π
    ** <= >= == != ≤ ≠ − · ′ ″ ² ⁻¹ ₁ 𝑥 ㌀ ω α alpha х \u200b \u2028 # 0.5 1e308 1e-320 0,5 ^32 ^-2
    +x -y *z /k *t +1 *0 ^k *(x-y) +sin(t) /(1+x^2) ;u=x ;w'=w
    ż ẋ ẍ \u0307 \u20db dot ddot dt _dt prime _next _0 ₀ _init ;x0=1 ;y0=x0 ;x0'=1 ;dzdt=x ;ẋ0=k
    0·5 ×10−3 ×103 x10^ 10−3 1–2 d-3 d0 _000 ,000 '000 0:5
    when : , crossing and or ;when(x>1):x=0 ;when(y<=x):y=-k*y,x=x+t /abs(x) ^100
    ;f(a,b)=a*b ;g(t)=f(t,x) f(x,y) g( (t) (0) [n] [n+1] (n+1) _{n+1} _n [0] 2x )( k*dx/dt= k*x'=
    & | && || np. math. np.e .* ./ .^ . ,a=1 (3)
    [i] [i+1] [i,j] [0] [N] sum( for in .. if 1..N ;N=40 A[i,j] (t-1) (t-k) +x(t-2k) g(t-1) )'
"""
# What the catalogue lacks.
SEEDS = [
    "d²x/dt² = −k·x′ + cos(2*(ω - t)/3 + x); dy/dt = x'' # remark",
    "x' = where(x >= y, sqrt(abs(y)), mod(x, 2)); y' = min(x, y, 1)*max(x, 0)^k/atan2(y, x)",
    "x' = sign(y) + heaviside(x)*floor(t); y' = tanh(exp(x))*cbrt(y); period(y) = k; x(0) = k^2",
    "Mx' = asin(x/2)*acos(y/2) + tan(x)/cosh(y); y' = log(1 + x^2) - log10(k)*sinh(x')*atan(y)",
    "x' = alpah*x; alpha = 1; a = b; b = a",
    "ẍ = -k*ẋ - x; dzdt = x*y; y_dot = dzdt - z; x₀ = 1; ẋ0 = 2*x0; z_init = k; V = x^2; dVdt = ẋ",
    "x'' = -k - sign(x')*y/abs(y); y' = max(x, 0)^k; when x < sin(t): x' = -k*x',\n y = y + 1",
    "x' = 1; y' = exp(-(t - 5)^2)/(k + x^2); when (x >= 1): x = 1; when floor(t) > y: y = 0",
    "Mx' = k*x + y; y' = x; when x > 1, crossing: x = x - 1, y = t",
    "g(v, h) = 1/(1 + exp(h - v)); k*dx(t)/dt = 2g(x(t), 1)(1 - x) + k(x - y), 2y' = np.sin(t).*x.",
    "x' = where(x > 0 & (y < 1 or t != k), y, 1); y' = 1; y(0) = 2x(0); when x > 1 | y > 2: x = 0",
    "Mx_{n+1} = k x_n(1 - x[n]) + y(n); y[n+1] = cos(n) + x(n+1); x[0] = 0.3",
    "Mx[n+1] = 4x_n(1 - x[n]) + y(n), y_{n+1} = cos(n) + x(n+1); x[0] = 0.3",
    "N = 150; x[i]' = (x[i+1] - x[i-2])*x[i-1] - sin(x[i])/i + k for i in 1..N; x[1](0) = N",
    "u[i]'' = sum(cos(u[j] - u[i])/(i + j) for j in 1..12 if j != i) for i in 1..12; u[0] = t",
    "v[i]' = sum(A[i, j]*v[j](t - k) for j in 1..ω) for i in 1..3;"
    " when v[i] > 1: v[i+1] = 0 for i in 1:3",
    "Mx[i,j][n+1] = x[i-1,j][n]^2 - x[i,2j][n]*cos(n) for i in 1..13, j in 0..12",
    "g(t) = tanh(x(t - 1)) + t; x' = g(t - k) - sign(y(t - 2))*x; y' = sin(y - y(t - k/2))",
    "Mx_next = 1 - k*x^2 + y; yprime = 2·10⁻¹·x; y0 = 5×10−3",
]
# Inputs that once failed.
FINDS = [
    ")dx/dt = 1",
    NEXT_TEXT.join(["", "", "   y"]),  # with no equation, the error had the place of a probe
]


def build(folder, *flags):
    sources = [*HERE.glob("*.c"), *(CORE / "expr").glob("*.c")]
    sources += [CORE / "base" / "text.c", CORE / "base" / "error.c"]
    command = ["clang", "-std=gnu11", "-Wall", "-Wextra", "-Werror", f"-I{CORE}", *SANITIZERS]
    subprocess.run([*command, *flags, *sources, "-o", folder / "target"], check=True)
    return folder / "target"


def catalogue():
    """Each system alone, and with a section, a symbol, a strobe and an observable."""
    for name in systems.__all__:
        system = getattr(systems, name)
        text = "M" * isinstance(system, Map) + system.text
        first, last = system.variables[0], system.variables[-1]
        yield text
        yield NEXT_TEXT.join([text, f"{first}' - t", last, "2*pi/k", f"{first}*{last}^2"])


def write_seeds(folder, texts):
    folder.mkdir(exist_ok=True)
    for number, text in enumerate(texts):
        (folder / f"seed-{number}").write_bytes(text.encode())
    return folder


def write_dictionary(path):
    entries = ("".join(f"\\x{byte:02x}" for byte in word.encode()) for word in WORDS.split())
    path.write_text("".join(f'"{entry}"\n' for entry in entries if entry))
    return path


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seconds", type=int)
    parser.add_argument("--folder", type=Path, default=CORE.parent / "build" / "fuzz")
    options, for_libfuzzer = parser.parse_known_args()
    folder = options.folder
    folder.mkdir(parents=True, exist_ok=True)
    command = [
        build(folder, "-O2", "-g"),
        write_seeds(folder / "corpus", [*catalogue(), *SEEDS, *FINDS]),
        f"-dict={write_dictionary(folder / 'dictionary')}",
        f"-artifact_prefix={folder}/",
        f"-max_total_time={options.seconds}",
        *("-max_len=512", "-timeout=120", "-print_final_stats=1", *for_libfuzzer),
    ]
    return subprocess.run(command).returncode


if __name__ == "__main__":
    sys.exit(main())
