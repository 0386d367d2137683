"""The models that are calibrated. Between them they have every family and every term."""

from validation.simulator import covariances, laws
from validation.simulator import terms as t
from validation.simulator.families import (
    BERNOULLI,
    BINOMIAL,
    GAUSSIAN,
    NEGATIVE_BINOMIAL,
    POISSON,
    ZERO_INFLATED,
)
from validation.simulator.layouts import archipelago, series
from validation.simulator.study import Study

_MAP, _WEIGHTED = archipelago(), archipelago(weighted=True)
_PANEL, _LONG_PANEL = archipelago(4), archipelago(10, mainland=5)
_X = t.covariate()
_PENALISED_BYM2 = t.bym2(
    laws.penalised_sigma(1, 0.05),
    laws.penalised_mixing(covariances.icar(_WEIGHTED.weights), 0.5, 0.8),
)
_LEVELS = [
    t.iid("region", sigma=laws.uniform(0, 1)),
    t.iid("region", "id").named("nested"),
    t.iid("t").named("crossed"),
]
_PLAIN_ICAR = t.icar(intercepts=False)  # a Gaussian model scales those intercepts by its data

_ALL = [
    Study("icar", POISSON, [_X, t.icar()], _MAP, 0.25),
    Study("bym", POISSON, [_X, t.unscaled_bym(laws.gamma_precision(3, 0.3))], _WEIGHTED, 500),
    Study("bym2", POISSON, [_X, t.bym2(laws.SIGMA)], _MAP, 3, hidden=(1, 4), gaps=True),
    Study("bym2_pc", BINOMIAL, [_X, _PENALISED_BYM2], _WEIGHTED, 60),
    Study("bym2_binary", BERNOULLI, [_X, t.bym2(laws.SIGMA)], _MAP),
    Study("bym2_dispersed", NEGATIVE_BINOMIAL, [t.bym2(laws.SIGMA)], _MAP, 1.5),
    Study("leroux", POISSON, [t.leroux()], _WEIGHTED, 50),
    Study("car", ZERO_INFLATED, [_X, t.car()], _WEIGHTED, 10, hidden=(0, 2)),
    Study("matern", POISSON, [t.matern(laws.log_normal(30, 0.4))], archipelago(mainland=6), 30),
    Study("nested", GAUSSIAN, [_X, *_LEVELS], _PANEL, gaps=True),
    Study("slopes", BERNOULLI, [_X, t.iid("id"), t.iid("region").named("slope").by_x()], _PANEL),
    Study("spatial_slopes", NEGATIVE_BINOMIAL, [_X, t.bym2().by_x()], _PANEL, 10, hidden=(1, 9)),
    Study("rw1", POISSON, [t.walk(1), t.fourier_season(12)], series(36), 1, gaps=True),
    Study("rw2", NEGATIVE_BINOMIAL, [t.walk(2), t.spline_season(6)], series(24), 500),
    Study("its", POISSON, [t.its(14, lag=1, phase_in=2), t.ar1()], series(30), 100),
    Study("its_vary", POISSON, [t.varying_its(5), t.factor_season(3)], _LONG_PANEL, 5),
    Study("type_1", POISSON, [t.bym2(), t.walk(1), t.interaction(1)], _PANEL, 0.22, gaps=True),
    Study("type_2", BINOMIAL, [t.trend(), t.interaction(2)], _PANEL, 10, hidden=(1, 4)),
    Study("type_3", GAUSSIAN, [_PLAIN_ICAR, t.interaction(3)], archipelago(4, weighted=True)),
    Study("type_4", POISSON, [t.icar(), t.walk(1), t.interaction(4)], _PANEL, 20, gaps=True),
    Study("type_4_long", ZERO_INFLATED, [t.ar1(each=True), t.interaction(4)], _LONG_PANEL, 5),
    Study("leroux_ar1", POISSON, [t.leroux_ar1()], _PANEL, 10),
]
STUDIES = {study.name: study for study in _ALL}
