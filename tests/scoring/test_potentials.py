"""What a new potential must keep to."""

from coref_spark.scoring.potentials import POTENTIALS
from coref_spark.scoring.potentials.graph import GRAPH
from coref_spark.scoring.potentials.structure import STRUCTURE
from coref_spark.scoring.weights import features_of
from tests.support.twins import corpus_of

CHOICES = [potential for potential in POTENTIALS if potential not in (STRUCTURE, GRAPH)]


def test_each_potential_can_be_chosen_and_switches_on_only_itself():
    for chosen in CHOICES:
        starts = corpus_of(False).job({"model": {"potentials": [chosen.name]}}).scorer().spec.starts
        assert [one for one, start in zip(POTENTIALS, starts, strict=True) if start >= 0] == [STRUCTURE, chosen]


def test_no_two_features_share_a_name_or_a_weight():
    job = corpus_of(False).job({"model": {"potentials": [potential.name for potential in CHOICES]}})
    features = features_of(job.layout, job.settings.model)
    positions = {feature.position for feature in features}
    assert len({feature.key for feature in features}) == len(positions) == len(features)
    assert positions <= set(range(len(STRUCTURE.shared), len(job.scorer().function.weights)))


def test_a_potential_gives_directions_and_linear_weights_only_to_features_that_it_has():
    for potential in POTENTIALS:
        assert set(potential.against) <= {*potential.shared, *potential.bags, *potential.values}
        assert set(potential.linear or ()) <= {*potential.shared, *potential.names, *potential.bags, *potential.values}
