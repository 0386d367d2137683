import numpy as np
import pytest
from scipy.special import expit

from spatialepi.spec.links import inverse_link


@pytest.mark.parametrize(("link", "inverse"), [("log", np.exp), ("logit", expit)])
def test_inverse_links_match_the_libraries_in_any_layout(link, inverse):
    eta = np.append(np.linspace(-700, 700, 997), [np.nan, np.inf, -np.inf]).reshape(20, 50).T
    np.testing.assert_allclose(inverse_link(link, eta), inverse(eta), rtol=1e-15)
