"""Thesis, table 6.3: the distance between two entities in the tree, regressed on their similarity."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
from scipy import sparse

from coref_spark.scoring.model import Model
from coref_spark.workflows.resolve import Request
from experiments.page import dots, panels, spread, write_figure, write_table
from experiments.runs import Chains, Result, resolved
from experiments.study import Study, combined_rows, half_trained

THESIS = {"Thesis, leaf depth": "leaf_depth", "Thesis, node count": "node_count"}
PUBLISHED = {("John Smith", "Thesis, leaf depth"): 89.6, ("John Smith", "Thesis, node count"): 119.5}
YARDSTICK = {f"field:{name}": {"edge": 0.5} for name in ("context", "name:words")}
"""One similarity for every system: the mean of the cosines of words and of names."""


def run(study: Study) -> None:
    rows, by = combined_rows(study, "hierarchy", _thesis(study), _default(study)), ["corpus", "system"]
    rows = rows.sort_values("corpus", kind="stable")
    table = spread(rows, by, {"slope": "slope", "correlation": "correlation"}, digits=2)
    table.insert(0, "Published slope", pd.Series(PUBLISHED))
    similar = {"near": "Similarity, meeting below the root", "far": "At the root"}
    write_table(study, "hierarchy", table.join(spread(rows, by, similar)))
    figure, [[axes]] = panels(1, 1)
    dots(axes, rows.assign(line=rows.corpus + ": " + rows.system), "line", "correlation")
    axes.axvline(0, color="black", lw=0.8)
    axes.set(xlabel="correlation of tree distance and similarity")
    write_figure(study, "hierarchy", figure)


def _thesis(study: Study) -> Iterator[dict]:
    for (corpus, rows), system, seed in product(study.small_corpora().items(), THESIS, range(study.seeds)):
        model = half_trained(study, corpus, THESIS[system])
        result = resolved(rows, Request(model.settings, model, seed, rows.entity_id.nunique()))
        yield {"corpus": corpus, "system": system, "seed": seed} | _regression(study, rows, result)


def _default(study: Study) -> Iterator[dict]:
    corpora = study.small_corpora() | {"Wikilinks sample": study.entity_sample()}
    for (corpus, rows), seed in product(corpora.items(), range(study.seeds)):
        result = resolved(rows, Request(study.settings(None), seed=seed))
        yield {"corpus": corpus, "system": "Default", "seed": seed} | _regression(study, rows, result)


def _regression(study: Study, rows: pd.DataFrame, result: Result) -> dict[str, float]:
    entities, paths = _paths(result.tree)
    shared, pairs = (paths @ paths.T).toarray(), np.triu_indices(len(entities), 1)
    distance = (shared.diagonal()[:, None] + shared.diagonal() - 2 * shared)[pairs]
    found = result.assignments.set_index("mention_id").entity_id[rows.mention_id]
    similarity, near = _similarities(study, rows, entities.get_indexer(found))[pairs], shared[pairs] > 0
    both = pd.DataFrame({"distance": distance, "similarity": similarity})
    return {
        "slope": both.cov().distance.similarity / both.similarity.var(),
        "correlation": both.corr().distance.similarity,
        "near": both.similarity[near].mean(),
        "far": both.similarity[~near].mean(),
    }


def _paths(tree: pd.DataFrame) -> tuple[pd.Index, sparse.csr_array]:
    """The entities, and for each the nodes from its own up to the root, which is left out."""
    parents = pd.Index(tree.node_id).get_indexer(tree.parent_id)
    tops = np.flatnonzero(tree.entity_id.notna() & tree.entity_id.isna().to_numpy()[parents])
    paths = sparse.dok_array((len(tops), len(tree)))
    for entity, node in enumerate(tops):
        while parents[node] >= 0:
            paths[entity, node], node = 1, parents[node]
    return pd.Index(tree.entity_id.iloc[tops]), paths.tocsr()


def _similarities(study: Study, rows: pd.DataFrame, entities: np.ndarray) -> np.ndarray:
    settings = study.settings("thesis")
    settings = replace(settings, features=replace(settings.features, evidence=("words", "name_words")))
    holds, total = np.eye(entities.max() + 1)[entities], 0.0
    for weight, gram in Chains(rows[["mention_id", "name", "context", "entity_id"]], Model(YARDSTICK, settings)).grams:
        dots = holds.T @ gram @ holds
        total += weight * dots / np.sqrt(np.outer(dots.diagonal(), dots.diagonal())).clip(min=1e-9)
    return total
