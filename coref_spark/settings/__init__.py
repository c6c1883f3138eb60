"""Every setting, as frozen data classes: one for each table of the TOML file."""

from dataclasses import dataclass, field, replace

from coref_spark.errors import InputError
from coref_spark.settings.extract import ExtractSettings
from coref_spark.settings.input import InputSettings
from coref_spark.settings.method import (
    ChainSettings,
    FeatureSettings,
    ModelSettings,
    RoundSettings,
    SelectionSettings,
    TrainSettings,
    UpdateSettings,
)
from coref_spark.settings.spark import SparkSettings


@dataclass(frozen=True)
class Settings:
    input: InputSettings = field(default_factory=InputSettings)
    extract: ExtractSettings = field(default_factory=ExtractSettings)
    features: FeatureSettings = field(default_factory=FeatureSettings)
    model: ModelSettings = field(default_factory=ModelSettings)
    chain: ChainSettings = field(default_factory=ChainSettings)
    rounds: RoundSettings = field(default_factory=RoundSettings)
    selection: SelectionSettings = field(default_factory=SelectionSettings)
    train: TrainSettings = field(default_factory=TrainSettings)
    update: UpdateSettings = field(default_factory=UpdateSettings)
    spark: SparkSettings = field(default_factory=SparkSettings)

    def __post_init__(self) -> None:
        if "link" not in self.model.potentials:  # the papers' potentials weigh their own bags and no others
            object.__setattr__(self, "features", replace(self.features, spelling=False))
        if "link" in self.model.potentials and (others := sorted(set(self.chain.moves) - {"regraft"})):
            raise InputError(
                f'The "link" potential scores nodes with two children, and the move "{others[0]}" makes others. '
                'Set chain.moves = ["regraft"], or choose other model.potentials.'
            )
        if self.chain.alternations and (self.model.potentials, self.chain.moves) != (("pairwise",), ("reassign",)):
            raise InputError(
                "chain.alternations samples the levels of Singh's model. "
                'Set model.potentials = ["pairwise"] and chain.moves = ["reassign"], or set it to 0.'
            )
        if self.train.regulariser == "pair_bias" and "pairwise" not in self.model.potentials:
            raise InputError(
                'train.regulariser = "pair_bias" belongs to the "pairwise" potential. '
                "Add that to model.potentials, or tune another regulariser."
            )
