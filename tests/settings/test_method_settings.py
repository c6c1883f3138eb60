"""Settings that cannot work together are refused, with the cure."""

import pytest

from coref_spark.errors import InputError
from coref_spark.settings.loading import settings_from

EDGE = {"model": {"potentials": ["edge"]}}
EXACT = {"proposals": "uniform", "hastings": True}
REFUSED = [
    *[
        ({"chain": {"moves": ["regraft", move]}}, f'"link" potential .* "{move}"')
        for move in ("create", "delete", "down", "up", "reassign")
    ],
    ({"model": {"potentials": []}}, "potentials is empty"),
    ({"chain": {"moves": []}}, "moves is empty"),
    (EDGE | {"chain": {"moves": ["create", "delete"]}}, "can be informed"),
    (EDGE | {"chain": {"moves": ["create"], **EXACT}}, 'needs "create" and "delete"'),
    (EDGE | {"chain": {"moves": ["up", "regraft"], **EXACT}}, 'needs "down" and "up"'),
    (EDGE | {"chain": {"moves": ["reassign"], **EXACT}}, "only in flat entities"),
    (EDGE | {"chain": {"moves": ["reassign", "regraft"], "start": "flat", **EXACT}}, "only in flat entities"),
    (EDGE | {"chain": {"alternations": 2}}, "levels of Singh's model"),
    ({"train": {"algorithm": "contrastive_divergence", "states": "truth"}}, 'train.step = "perceptron"'),
    ({"train": {"algorithm": "contrastive_divergence", "step": "perceptron"}}, 'train.states = "truth"'),
    ({"train": {"true_count": True}}, "labelled mentions alone"),
    ({"train": {"regulariser": "pair_bias"}}, 'belongs to the "pairwise" potential'),
    ({"chain": {"temperature": 0}}, "chain.temperature is 0"),
    ({"model": {"fewest_children": 5, "most_children": 4}}, "most_children is 4. Set it to 5"),
    ({"rounds": {"unit_size": 10, "parts": 8}}, "unit_size is 10. Set it to 16"),
]


@pytest.mark.parametrize(("settings", "message"), REFUSED)
def test_refused(settings, message):
    with pytest.raises(InputError, match=message):
        settings_from(settings)
