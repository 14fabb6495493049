"""The large-K free entropies as written on paper, in 50-digit arithmetic.

Nothing here knows the saddle-point equations: derivatives are taken numerically.
"""

import mpmath

mp = mpmath.mp.clone()
mp.dps = 50
A = 2 / mp.pi
STEP = mp.mpf(10) ** -12


def tail(z):
    return mp.erfc(z / mp.sqrt(2)) / 2


def energy(approximation, beta, R, Q):
    error = mp.acos(R) / mp.pi
    if approximation == "high-temperature":
        return -beta * error
    if approximation == "annealed":
        return mp.log(1 - (1 - mp.exp(-beta)) * error)

    gamma, kappa = mp.sqrt(Q / (1 - Q)), R / mp.sqrt(Q - R**2)
    floor = mp.exp(-beta)
    # The trapezoid rule in asinh t, over the whole line. Its nodes move smoothly with R and Q.
    finest, count = 1 / mp.sqrt(1 + gamma**2 + kappa**2), 300 if 5 < beta < 60 else 120
    low = -mp.asinh(12 / mp.sqrt(1 + gamma**2) / finest)
    high = mp.asinh(14 / mp.sqrt(1 + kappa**2) / finest)
    total = 0
    for u in mp.linspace(low, high, count + 1):
        t = finest * mp.sinh(u)
        factor = floor + (1 - floor) * tail(gamma * t)
        total += mp.cosh(u) * mp.npdf(t) * tail(kappa * t) * mp.log(factor)
    return 2 * total * finest * (high - low) / count


class Theory:
    """φ as a function of unconstrained coordinates, and the observables that go with them."""

    def __init__(self, approximation, temperature, load):
        self.approximation, self.load = approximation, mp.mpf(load)
        self.beta = 1 / mp.mpf(temperature) if temperature else mp.inf
        self.replica = approximation == "replica"

    def correlations(self, point):
        p = self.overlaps(point)
        variance = 1 + A * p["c"]
        R = A * (p["rho"] + mp.asin(p["delta"])) / mp.sqrt(variance)
        return R, A * (p["d"] + mp.asin(p["q"])) / variance

    def phi(self, *point):
        G = energy(self.approximation, self.beta, *self.correlations(point))
        return self.prior_entropy(self.overlaps(point)) + self.load * G

    def derivatives(self, point):
        """The gradient and the Hessian, by differences."""
        size = len(point)

        def at(*moves):
            moved = list(point)
            for axis, sign in moves:
                moved[axis] += sign * STEP
            return self.phi(*moved)

        centre, up, down = (
            at(),
            [at((i, 1)) for i in range(size)],
            [at((i, -1)) for i in range(size)],
        )
        hessian = mp.matrix(size)
        for i in range(size):
            hessian[i, i] = (up[i] - 2 * centre + down[i]) / STEP**2
            for j in range(i):
                hessian[i, j] = hessian[j, i] = (
                    at((i, 1), (j, 1)) - up[i] - up[j] + centre
                ) / STEP**2
        return mp.matrix([(a - b) / (2 * STEP) for a, b in zip(up, down, strict=True)]), hessian

    def stationary_near(self, row):
        """The stationary point next to the overlaps of a row, and the Hessian there."""
        point = self.coordinates(
            {name: mp.mpf(row[name] or 0) for name in ["rho", "delta", "d", "q", "c"]}
        )
        for _ in range(8):
            gradient, hessian = self.derivatives(point)
            step = mp.lu_solve(hessian, gradient)
            point = [x - dx for x, dx in zip(point, step, strict=True)]
            if mp.norm(step) < 1e-10:
                return point, hessian
        raise AssertionError("no stationary point nearby")

    def observables(self, point):
        R, Q = self.correlations(point)
        training, phi = 0, self.phi(*point)
        if self.beta < mp.inf:
            colder, hotter = (
                energy(self.approximation, self.beta + h, R, Q) for h in (STEP, -STEP)
            )
            training = (hotter - colder) / (2 * STEP)
        values = self.overlaps(point) | {
            "generalization_error": mp.acos(R) / mp.pi,
            "training_error": training,
            "free_entropy": phi,
            "entropy": phi + (self.load * self.beta * training if training else 0),
        }
        return {
            name: float(value)
            for name, value in values.items()
            if self.replica or name not in ("d", "q")
        }


class FewExamples(Theory):
    """Coordinates: ln ρ, ln(1 + c − d) and, with replicas, ln(d − ρ²)."""

    def coordinates(self, p):
        if not self.replica:
            return [mp.log(p["rho"]), mp.log(1 + p["c"] - p["rho"] ** 2)]
        return [mp.log(p["rho"]), mp.log(1 + p["c"] - p["d"]), mp.log(p["d"] - p["rho"] ** 2)]

    def overlaps(self, point):
        rho, x, *y = map(mp.exp, point)
        d = sum(y) + rho**2
        return {"rho": rho, "delta": 0, "d": d, "q": 0, "c": x - 1 + d}

    def prior_entropy(self, p):
        x = 1 + p["c"] - p["d"]
        return (mp.log(x) + (p["d"] - p["rho"] ** 2) / x - p["c"]) / 2


class ManyExamples(Theory):
    """Continuous weights. Coordinates: ln m, logit Δ and, with replicas, ln[(q − Δ²)/(1 − q)]."""

    def coordinates(self, p):
        m, delta, q = mp.sqrt(1 + p["c"]), p["delta"], p["q"]
        if delta > 0.999:  # these keep the digits that Δ and q lose to rounding
            delta, q = m - p["rho"], m**2 - p["d"]
        point = [mp.log(m), mp.log(delta / (1 - delta))]
        if self.replica:
            point.append(mp.log((q - delta**2) / (1 - q)))
        return point

    def overlaps(self, point):
        m, odds, *spread = map(mp.exp, point)
        delta = odds / (1 + odds)
        q = (delta**2 + sum(spread)) / (1 + sum(spread))
        return {"rho": m - delta, "delta": delta, "d": m**2 - q, "q": q, "c": m**2 - 1}

    def prior_entropy(self, p):
        return (mp.log(1 - p["q"]) + (p["q"] - p["delta"] ** 2) / (1 - p["q"])) / 2


class Plateau(ManyExamples):
    """The symmetric replica solution. Its only coordinate is ln m."""

    def coordinates(self, p):
        return [mp.log(1 + p["c"]) / 2]

    def overlaps(self, point):
        m = mp.exp(point[0])
        return {"rho": m, "delta": 0, "d": m**2, "q": 0, "c": m**2 - 1}
