"""A catalogue of classic systems, which docs/catalogue.md lists.

Each has a start that works, run lengths that suit it, a ``reference`` and a ``window`` to chart.
"""

from textwrap import dedent as _dedent
from typing import TypeVar as _TypeVar

from . import _system

__all__ = [
    "chen",
    "chua",
    "circle",
    "duffing",
    "henon",
    "henon_3d",
    "hindmarsh_rose",
    "hodgkin_huxley",
    "hyperchaotic_rossler",
    "ikeda",
    "impact_oscillator",
    "izhikevich",
    "kuramoto",
    "logistic",
    "lorenz",
    "lorenz_4d",
    "lorenz_84",
    "lorenz_96",
    "lozi",
    "mackey_glass",
    "oregonator",
    "pendulum",
    "rossler",
    "rulkov",
    "shimizu_morioka",
    "standard",
    "thomas",
    "van_der_pol",
]

_Kind = _TypeVar("_Kind", bound=_system.System)


def _entry(
    kind: type[_Kind],
    text: str,
    *,
    time: float,
    transient: float,
    window: _system._Window,
    reference: str,
) -> _Kind:
    return kind(_dedent(text).strip())._with(
        _run_length=(time, transient),
        _window={name: (float(low), float(high)) for name, (low, high) in window.items()},
        _reference=reference,
    )


shimizu_morioka = _entry(
    _system.ODE,
    """
    x' = y
    y' = x - lambda*y - x*z
    z' = -alpha*z + x^2
    alpha = 0.4; lambda = 0.9
    x(0) = 0.1; y(0) = 0.1; z(0) = 0.1
    """,
    time=2000,
    transient=200,
    window={"alpha": (0.15, 0.65), "lambda": (0.5, 1.2)},
    reference="T. Shimizu and N. Morioka, Physics Letters A 76 (1980) 201",
)

lorenz = _entry(
    _system.ODE,
    """
    x' = sigma*(y - x)
    y' = x*(r - z) - y
    z' = x*y - b*z
    sigma = 10; r = 28; b = 8/3
    x(0) = 1; y(0) = 1; z(0) = 1
    """,
    time=1000,
    transient=100,
    window={"r": (10, 250), "sigma": (2, 50)},
    reference="E. N. Lorenz, Journal of the Atmospheric Sciences 20 (1963) 130",
)

# The defaults give a wild pseudohyperbolic attractor.
lorenz_4d = _entry(
    _system.ODE,
    """
    x' = sigma*(y - x)
    y' = x*(r - z) - y
    z' = x*y - b*z + mu*w
    w' = -b*w - mu*z
    sigma = 10; r = 25; b = 8/3; mu = 7
    x(0) = 1; y(0) = 1; z(0) = 1; w(0) = 1
    """,
    time=1000,
    transient=100,
    window={"r": (5, 80), "mu": (0, 15)},
    reference="S. V. Gonchenko, A. O. Kazakov and D. Turaev, arXiv:1809.07250",
)

lorenz_84 = _entry(
    _system.ODE,
    """
    x' = -y^2 - z^2 - a*x + a*F
    y' = x*y - b*x*z - y + G
    z' = b*x*y + x*z - z
    a = 0.25; b = 4; F = 8; G = 1
    x(0) = 1; y(0) = 1; z(0) = 1
    """,
    time=2000,
    transient=200,
    window={"F": (7, 9.6), "G": (0.7, 1.5)},
    reference="E. N. Lorenz, Tellus 36A (1984) 98",
)

chen = _entry(
    _system.ODE,
    """
    x' = a*(y - x)
    y' = (c - a)*x - x*z + c*y
    z' = x*y - b*z
    a = 35; b = 3; c = 28
    x(0) = -10; y(0) = 0; z(0) = 37
    """,
    time=500,
    transient=50,
    window={"c": (18, 32), "b": (0.5, 10)},
    reference="G. Chen and T. Ueta, International Journal of Bifurcation and Chaos 9 (1999) 1465",
)

rossler = _entry(
    _system.ODE,
    """
    x' = -y - z
    y' = x + a*y
    z' = b + z*(x - c)
    a = 0.2; b = 0.2; c = 5.7
    x(0) = 1; y(0) = 1; z(0) = 0.1
    """,
    time=5000,
    transient=500,
    window={"c": (2, 12), "a": (0.05, 0.35)},
    reference="O. E. Rössler, Physics Letters A 57 (1976) 397",
)

# Orbits stay bounded only in a narrow band: above it they escape, and below it they turn stiff.
hyperchaotic_rossler = _entry(
    _system.ODE,
    """
    x' = -y - z
    y' = x + a*y + w
    z' = b + x*z
    w' = -c*z + d*w
    a = 0.25; b = 3; c = 0.5; d = 0.05
    x(0) = -10; y(0) = -6; z(0) = 0; w(0) = 10
    """,
    time=5000,
    transient=500,
    window={"a": (0.25, 0.275), "c": (0.32, 0.5)},
    reference="O. E. Rössler, Physics Letters A 71 (1979) 155",
)

chua = _entry(
    _system.ODE,
    """
    x' = alpha*(y - x - diode)
    y' = x - y + z
    z' = -beta*y
    diode = m1*x + (m0 - m1)*(abs(x + 1) - abs(x - 1))/2
    alpha = 9; beta = 100/7; m0 = -8/7; m1 = -5/7
    x(0) = 0; y(0) = 0; z(0) = 0.6
    """,
    time=2000,
    transient=200,
    window={"alpha": (8, 11), "beta": (14, 18)},
    reference="T. Matsumoto, IEEE Transactions on Circuits and Systems 31 (1984) 1055",
)

thomas = _entry(
    _system.ODE,
    """
    x' = sin(y) - b*x
    y' = sin(z) - b*y
    z' = sin(x) - b*z
    b = 0.18
    x(0) = 0.1; y(0) = 0; z(0) = 0
    """,
    time=10000,
    transient=1000,
    window={"b": (0.05, 0.35)},
    reference="R. Thomas, International Journal of Bifurcation and Chaos 9 (1999) 1889",
)

hindmarsh_rose = _entry(
    _system.ODE,
    """
    x' = y - a*x^3 + b*x^2 - z + I
    y' = c - d*x^2 - y
    z' = r*(s*(x - x_rest) - z)
    a = 1; b = 3; c = 1; d = 5; r = 0.006; s = 4; x_rest = -1.6; I = 3.25
    x(0) = -1; y(0) = -4; z(0) = 3
    """,
    time=10000,
    transient=1000,
    window={"I": (2.6, 3.5), "r": (0.001, 0.017)},
    reference="J. L. Hindmarsh and R. M. Rose, Proceedings of the Royal Society B 221 (1984) 87",
)

izhikevich = _entry(
    _system.ODE,
    """
    v' = 0.04*v^2 + 5*v + 140 - u + I
    u' = a*(b*v - u)
    when v >= 30: v = c, u = u + d
    a = 0.2; b = 2; c = -56; d = -16; I = -99
    v(0) = c; u(0) = b*c
    """,
    time=5000,
    transient=500,
    window={"d": (-17, -9), "I": (-105, -94)},
    reference="E. M. Izhikevich, IEEE Transactions on Neural Networks 14 (2003) 1569",
)

# In mV, ms, uA/cm^2 and degrees Celsius. V is the inside's potential, with its rest at -65.
hodgkin_huxley = _entry(
    _system.ODE,
    """
    V' = (I - gNa*m^3*h*(V - ENa) - gK*n^4*(V - EK) - gL*(V - EL))/C
    m' = phi*(0.1*(V + 40)/(1 - exp(-(V + 40)/10))*(1 - m) - 4*exp(-(V + 65)/18)*m)
    h' = phi*(0.07*exp(-(V + 65)/20)*(1 - h) - h/(1 + exp(-(V + 35)/10)))
    n' = phi*(0.01*(V + 55)/(1 - exp(-(V + 55)/10))*(1 - n) - 0.125*exp(-(V + 65)/80)*n)
    phi = 3^((T - 6.3)/10)
    C = 1; gNa = 120; gK = 36; gL = 0.3; ENa = 50; EK = -77; EL = -54.387; I = 10; T = 6.3
    V(0) = -65; m(0) = 0.053; h(0) = 0.596; n(0) = 0.318
    """,
    time=2000,
    transient=200,
    window={"I": (0, 180), "T": (0, 32)},
    reference="A. L. Hodgkin and A. F. Huxley, Journal of Physiology 117 (1952) 500",
)

oregonator = _entry(
    _system.ODE,
    """
    x' = s*(y - x*y + x - q*x^2)
    y' = (-y - x*y + f*z)/s
    z' = w*(x - z)
    s = 77.27; q = 8.375e-6; w = 0.161; f = 1
    x(0) = 1; y(0) = 2; z(0) = 3
    """,
    time=20000,
    transient=2000,
    window={"f": (0.3, 2.6), "w": (0.05, 1)},
    reference="R. J. Field and R. M. Noyes, Journal of Chemical Physics 60 (1974) 1877",
)

impact_oscillator = _entry(
    _system.ODE,
    """
    x'' = -2*zeta*x' - x + cos(omega*t)
    when x < wall: x' = -r*x'
    zeta = 0; omega = 2.8; r = 0.8; wall = 0
    x(0) = 0.5; x'(0) = 0
    """,
    time=2000,
    transient=200,
    window={"omega": (1.5, 5.5), "r": (0.5, 0.95)},
    reference="S. W. Shaw and P. J. Holmes, Journal of Sound and Vibration 90 (1983) 129",
)

duffing = _entry(
    _system.ODE,
    """
    x'' = -delta*x' + x - x^3 + f*cos(omega*t)
    delta = 0.25; f = 0.4; omega = 1
    x(0) = 0.1; x'(0) = 0.25
    """,
    time=2000,
    transient=200,
    window={"omega": (0.4, 1.8), "f": (0.1, 0.8)},
    reference="P. Holmes, Philosophical Transactions of the Royal Society A 292 (1979) 419",
)

van_der_pol = _entry(
    _system.ODE,
    """
    x'' = mu*(1 - x^2)*x' - x + f*cos(omega*t)
    mu = 5; f = 5; omega = 2.466
    x(0) = 1; x'(0) = 0
    """,
    time=2000,
    transient=200,
    window={"omega": (1.5, 5.5), "f": (0, 10)},
    reference="U. Parlitz and W. Lauterborn, Physical Review A 36 (1987) 1428",
)

pendulum = _entry(
    _system.ODE,
    """
    theta'' = -delta*theta' - sin(theta) + f*cos(omega*t)
    period(theta) = 2*pi
    delta = 0.5; f = 1.5; omega = 2/3
    theta(0) = 0.1; theta'(0) = 0
    """,
    time=2000,
    transient=200,
    window={"omega": (0.2, 1.1), "f": (0.8, 2.5)},
    reference="G. L. Baker and J. P. Gollub, Chaotic Dynamics: An Introduction, 2nd ed. (1996)",
)

logistic = _entry(
    _system.Map,
    """
    x' = r*x*(1 - x)
    r = 4
    x(0) = 0.1
    """,
    time=10000,
    transient=1000,
    window={"r": (2.8, 4)},
    reference="R. M. May, Nature 261 (1976) 459",
)

henon = _entry(
    _system.Map,
    """
    x' = 1 - a*x^2 + y
    y' = b*x
    a = 1.4; b = 0.3
    x(0) = 0.1; y(0) = 0.1
    """,
    time=10000,
    transient=1000,
    window={"a": (1, 1.6), "b": (0, 0.3)},
    reference="M. Hénon, Communications in Mathematical Physics 50 (1976) 69",
)

# The defaults give a discrete Lorenz attractor.
henon_3d = _entry(
    _system.Map,
    """
    x' = y
    y' = z
    z' = M1 + B*x + M2*y - z^2
    M1 = 0; M2 = 0.85; B = 0.7
    x(0) = 0.5; y(0) = 0.5; z(0) = 0.6
    """,
    time=20000,
    transient=2000,
    window={"M1": (-0.04, 0.08), "M2": (0.75, 0.9)},
    reference=(
        "S. V. Gonchenko, I. I. Ovsyannikov, C. Simó and D. Turaev, "
        "International Journal of Bifurcation and Chaos 15 (2005) 3493"
    ),
)

lozi = _entry(
    _system.Map,
    """
    x' = 1 - a*abs(x) + y
    y' = b*x
    a = 1.7; b = 0.5
    x(0) = 0.1; y(0) = 0.1
    """,
    time=10000,
    transient=1000,
    window={"a": (0.8, 1.8), "b": (-0.6, 0.6)},
    reference="R. Lozi, Journal de Physique Colloques 39 (1978) C5-9",
)

ikeda = _entry(
    _system.Map,
    """
    x' = a + b*(x*cos(phase) - y*sin(phase))
    y' = b*(x*sin(phase) + y*cos(phase))
    phase = c - d/(1 + x^2 + y^2)
    a = 1; b = 0.9; c = 0.4; d = 6
    x(0) = 0; y(0) = 0
    """,
    time=10000,
    transient=1000,
    window={"d": (2, 12), "b": (0.3, 0.9)},
    reference=(
        "S. M. Hammel, C. K. R. T. Jones and J. V. Moloney, "
        "Journal of the Optical Society of America B 2 (1985) 552"
    ),
)

# With no attractor, the start picks the motion. This one is in the chaotic sea, where orbits cling
# to islands for long spells: hence the long run.
standard = _entry(
    _system.Map,
    """
    theta' = theta + p'
    p' = p + K*sin(theta)
    period(theta) = 2*pi; period(p) = 2*pi
    K = 1
    theta(0) = 0; p(0) = 6
    """,
    time=100000,
    transient=1000,
    window={"K": (0, 8)},
    reference="B. V. Chirikov, Physics Reports 52 (1979) 263",
)

circle = _entry(
    _system.Map,
    """
    theta' = theta + Omega - K*sin(2*pi*theta)/(2*pi)
    period(theta) = 1
    Omega = 0.5; K = 2
    theta(0) = 0.1
    """,
    time=10000,
    transient=1000,
    window={"Omega": (0, 1), "K": (0, 4)},
    reference="M. H. Jensen, P. Bak and T. Bohr, Physical Review Letters 50 (1983) 1637",
)

rulkov = _entry(
    _system.Map,
    """
    x' = alpha/(1 + x^2) + y
    y' = y - sigma*x - beta
    alpha = 4.1; sigma = 0.001; beta = 0.001
    x(0) = -1; y(0) = -3
    """,
    time=50000,
    transient=5000,
    window={"alpha": (3.5, 5), "beta": (0, 0.002)},
    reference="N. F. Rulkov, Physical Review Letters 86 (2001) 183",
)

mackey_glass = _entry(
    _system.ODE,
    """
    x' = beta*x(t - tau)/(1 + x(t - tau)^n) - gamma*x
    beta = 0.2; gamma = 0.1; n = 10; tau = 17
    x(0) = 1.2
    """,
    time=20000,
    transient=2000,
    window={"tau": (2, 40), "n": (4, 16)},
    reference="M. C. Mackey and L. Glass, Science 197 (1977) 287",
)

lorenz_96 = _entry(
    _system.ODE,
    """
    x[i]' = (x[i+1] - x[i-2])*x[i-1] - x[i] + F for i in 1..N
    N = 10; F = 8
    x[i](0) = F + 0.01*i for i in 1..N
    """,
    time=500,
    transient=50,
    window={"F": (0.5, 10)},
    reference="E. N. Lorenz, Proceedings of the ECMWF Seminar on Predictability 1 (1996) 1",
)

# The natural frequencies are spread evenly, which gives phase chaos until the network locks.
kuramoto = _entry(
    _system.ODE,
    """
    theta[i]' = omega[i] + K/N*sum(sin(theta[j] - theta[i] - alpha) for j in 1..N) for i in 1..N
    omega[i] = -1 + 2*(i - 1)/(N - 1) for i in 1..N
    period(theta[i]) = 2*pi for i in 1..N
    N = 7; K = 0.8; alpha = 0
    theta[i](0) = i^2 for i in 1..N
    """,
    time=5000,
    transient=500,
    window={"K": (0, 2.5), "alpha": (0, 1.5)},
    reference="O. V. Popovych, Y. L. Maistrenko and P. A. Tass, Physical Review E 71 (2005) 065201",
)
