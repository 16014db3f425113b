"""Other tools' priors on the size of an effect, against SciPy's densities."""

import json
from types import SimpleNamespace

import numpy as np
import pytest
import xarray as xr
from formats.peer_models import archives
from scipy import stats

from uncurse import load
from uncurse.formats.models.effect_priors import effect_prior
from uncurse.formats.models.labelled import LiveGroup
from uncurse.formats.models.meridian.priors import distributions_of_message, distributions_of_object
from uncurse.formats.models.meridian.schema import new_message
from uncurse.formats.models.pymc_marketing.saved import SavedMMM
from uncurse.planning.pooling.factors import pooling_of
from uncurse.response.window import replay

PYMC, MERIDIAN = "pymc-marketing-1.3.0", "meridian-2.1.0"


def assert_is_density(prior, distribution, draws):
    """On the logarithm of the draws, up to a constant."""
    assert np.ptp(prior.log_density - distribution.logpdf(draws) - np.log(draws)) < 1e-5


@pytest.mark.parametrize(
    ("family", "parameters", "distribution"),
    [
        ("LogNormal", {"mu": 0.2, "sigma": 0.9}, stats.lognorm(0.9, scale=np.exp(0.2))),
        ("HalfNormal", {"sigma": 2}, stats.halfnorm(scale=2)),
        ("Normal", {"mu": 3, "sigma": 0.3}, stats.norm(3, 0.3)),
        ("TruncatedNormal", {"mu": 3, "sigma": 0.5, "lower": 0}, stats.truncnorm(-6, np.inf, 3, 0.5)),
        ("Gamma", {"alpha": 3, "beta": 2}, stats.gamma(3, scale=0.5)),
        ("Gamma", {"mu": 2, "sigma": 1}, stats.gamma(4, scale=0.5)),
        ("Exponential", {"lam": 4}, stats.expon(scale=0.25)),
        ("Beta", {"alpha": 1, "beta": 99}, stats.beta(1, 99)),
        ("Uniform", {"lower": 1, "upper": 4}, stats.uniform(1, 3)),
        ("HalfCauchy", {"beta": 2}, stats.halfcauchy(scale=2)),
    ],
)
def test_density_and_spread(family, parameters, distribution):
    draws = distribution.rvs(50, random_state=0)
    prior = effect_prior(family, parameters, draws[:, None])
    assert_is_density(prior, distribution, draws)
    if np.isfinite(distribution.std()):
        assert prior.spread == pytest.approx(
            np.log1p(distribution.var() / distribution.mean() ** 2) ** 0.5, rel=1e-3
        )


@pytest.mark.parametrize(
    ("family", "parameters"), [("Wald", {"mu": 1}), ("HalfNormal", {"tau": 2}), ("LogNormal", {"sigma": 0})]
)
def test_a_prior_that_is_not_understood_is_not_read(family, parameters):
    assert effect_prior(family, parameters, np.array([[0.5], [2.0]])) is None


def with_beta_prior(tmp_path, prior):
    with xr.open_datatree(
        archives.unpacked(f"{PYMC}/logistic_geometric_adstock_first.nc", tmp_path)
    ) as idata:
        saturation = json.loads(idata.attrs["saturation"])
        saturation["priors"]["beta"] |= prior
        idata.attrs["saturation"] = json.dumps(saturation)
        return load(idata), idata["posterior"]["saturation_beta"].values.reshape(8, 3)


@pytest.mark.parametrize("sigma", [[1, 2, 3], {"class": "DataArray", "data": [1, 2, 3], "dims": ["channel"]}])
def test_pymc_marketing_priors_by_channel(sigma, tmp_path):
    model, draws = with_beta_prior(tmp_path, {"kwargs": {"sigma": sigma}})
    for index, channel in enumerate(model.channels):
        assert_is_density(channel.prior, stats.halfnorm(scale=index + 1), draws[:, index])
    assert "in place of the model's own" in pooling_of(model, replay(model)).note


@pytest.mark.parametrize(
    ("version", "dims", "by_geo_and_channel"),
    [
        ("1.3.0", ["geo", "channel"], [[1, 100], [10, 1000]]),  # the SDs of that release's own prior draws
        ("0.19.4", None, [[1, 100], [10, 1000]]),
        ("1.3.0", ["channel", "geo"], [[1, 10], [100, 1000]]),
        ("0.18.2", ["geo", "channel"], [[1, 10], [100, 1000]]),
        ("0.18.2", ["channel", "geo"], [[1, 100], [10, 1000]]),
    ],
)
def test_a_bare_square_prior_has_the_axes_that_pymc_marketing_gave_it(version, dims, by_geo_and_channel):
    labels = {"geo": ["a", "b"], "channel": ["tv", "search"], "date": [0]}
    groups = {
        "/": xr.Dataset(attrs={"dims": '["geo"]', "adstock": '{"l_max": 2}'}),
        "constant_data": xr.Dataset({"channel_scale": 1.0}, labels),
        "posterior": xr.Dataset({}, {"chain": [0], "draw": range(9)}, {"pymc_marketing_version": version}),
    }
    prior = {"dist": "HalfNormal", "kwargs": {"sigma": [[1, 10], [100, 1000]]}, "dims": dims}
    draws = np.random.default_rng(0).lognormal(size=(9, 2, 2))
    priors = SavedMMM(LiveGroup(xr.DataTree.from_dict(groups))).priors(
        {"priors": {"beta": prior}}, "beta", draws
    )
    expected = (stats.halfnorm(scale=by_geo_and_channel).logpdf(draws) + np.log(draws)).sum(axis=1)
    for found, density in zip(priors, expected.T, strict=True):
        np.testing.assert_allclose(np.diff(found.log_density), np.diff(density))


@pytest.mark.parametrize(
    "prior",
    [{"kwargs": {"sigma": {"dist": "HalfNormal"}}}, {"transform": "exp"}, {"kwargs": {"sigma": [1, 2]}}],
)
def test_a_model_whose_priors_cannot_be_read_is_still_pooled(prior, tmp_path):
    model, _ = with_beta_prior(tmp_path, prior)
    assert [channel.prior for channel in model.channels] == [None] * 3
    assert "could not be read" in pooling_of(model, replay(model)).note


@pytest.mark.parametrize("name", ["national.binpb", "national.txtpb", "geo_unpriced_lump.binpb"])
def test_meridian_default_priors(name, tmp_path):
    model = load(archives.unpacked(f"{MERIDIAN}/{name}", tmp_path))
    spends = np.array([channel.spend.sum() for channel in model.channels])
    rois = replay(model).evaluate(spends)[0] / spends
    for channel, roi in zip(model.channels, rois.T, strict=True):
        curvature, tilt, _ = np.polyfit(np.log(roi), channel.prior.log_density, 2)
        sd, median = (-2 * curvature) ** -0.5, np.exp(-tilt / curvature / 2)
        if model.source.is_money:
            assert (sd, np.log(median)) == pytest.approx((0.9, 0.2), abs=1e-3)
        else:  # all media's contribution has an SD of half its mean
            distribution = stats.lognorm(sd, scale=median)
            assert distribution.std() * np.linalg.norm(spends) == pytest.approx(
                distribution.mean() * spends.sum() / 2, rel=1e-3
            )


def test_meridian_priors_by_channel_from_a_file_and_from_the_object():
    saved = new_message("Distribution")
    saved.distribution_type = "IndependentMultivariateDistribution"
    parts = saved.parameters.add(key="distributions").value.list_value.values
    gamma, log_normal, other = (parts.add().distribution_value for _ in range(3))
    gamma.distribution_type, log_normal.distribution_type = "Gamma", "LogNormal"
    other.distribution_type = "Triangular"
    gamma.parameters.add(key="concentration").value.int_value = 2
    gamma.parameters.add(key="rate").value.tensor_value.float_val.append(0.5)
    locations = log_normal.parameters.add(key="loc").value.tensor_value
    locations.tensor_shape.dim.add(size=2)
    locations.tensor_content = np.array([0.0, 1.0]).tobytes()
    log_normal.parameters.add(key="scale").value.scalar_value = 0.25

    def made(family, **parameters):
        return type(family, (SimpleNamespace,), {})(parameters=parameters)

    live = [
        made("Gamma", concentration=2, rate=0.5, log_rate=None),
        made("LogNormal", loc=np.array([0.0, 1.0]), scale=0.25, name="roi_m"),
        made("Triangular"),
    ]
    expected = [
        ("Gamma", {"alpha": 2, "beta": 0.5}),
        ("LogNormal", {"mu": 0, "sigma": 0.25}),
        ("LogNormal", {"mu": 1, "sigma": 0.25}),
        ("", {}),
    ]
    assert distributions_of_message(saved) == expected
    assert distributions_of_object(made(saved.distribution_type, distributions=live)) == expected
