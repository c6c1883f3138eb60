"""One small graph in each format. Constraints decide its entities, so that its merged form is known."""

from itertools import combinations

import networkx as nx
import pandas as pd

import coref_spark

ODD = 'Fennick, "Sons" & <b>Co</b>; =1+1'
NODES = {
    "Ada Quill": ("person", "Ada Quill keeps the lighthouse.<SEP>She writes a log.", ["c1", "c2"]),
    "ADA QUILL": ("person", "She writes a log.<SEP>Ada rows to the mainland.", ["c2", "c3"]),
    "Skerry Light": ("place", "A lighthouse on a rock.", ["c1"]),
    "The Skerry Light": ("place", "The lighthouse,\nbuilt of granite.", ["c3"]),
    ODD: ("firm", "They supply <i>oil</i> & wicks.", ["c2"]),
}
ENTITIES = [["Ada Quill", "ADA QUILL"], ["Skerry Light", "The Skerry Light"], [ODD]]
EDGES = [
    ("Ada Quill", "Skerry Light", 2.0, "She keeps it.", "c1"),
    ("The Skerry Light", "ADA QUILL", 3.5, "She lives in it.", "c3"),
    ("Ada Quill", "ADA QUILL", 1.0, "They row.", "c2"),
    (ODD, "ADA QUILL", 4.0, "They sell to her.", "c2"),
]


def lightrag():
    graph = nx.Graph(title="A log")
    for name, (kind, description, chunks) in NODES.items():
        sources = "<SEP>".join(chunks)
        graph.add_node(name, entity_id=name, entity_type=kind, description=description, source_id=sources, created_at=7)
    for source, target, weight, description, chunk in EDGES:
        graph.add_edge(source, target, weight=weight, description=description, keywords=f"sea,{chunk}", source_id=chunk)
    return graph


def node_id(name):
    return f"id-{list(NODES).index(name)}"


def write_graphrag(folder):
    folder.mkdir(parents=True)
    entities = [
        {"id": node_id(name), "human_readable_id": number, "title": name, "type": kind.upper()}
        | {"description": text.replace("<SEP>", " "), "text_unit_ids": chunks, "frequency": len(chunks), "degree": 9}
        for number, (name, (kind, text, chunks)) in enumerate(NODES.items())
    ]
    relationships = [
        {"id": f"r{number}", "human_readable_id": number, "source": source, "target": target, "description": text}
        | {"weight": weight, "combined_degree": 18, "text_unit_ids": [chunk]}
        for number, (source, target, weight, text, chunk) in enumerate(EDGES)
    ]
    text_units = [
        {"id": chunk, "human_readable_id": number, "text": f"Page {chunk}.", "n_tokens": 3, "document_id": "log"}
        | {"entity_ids": [row["id"] for row in entities if chunk in row["text_unit_ids"]], "covariate_ids": None}
        | {"relationship_ids": [row["id"] for row in relationships if chunk in row["text_unit_ids"]]}
        for number, chunk in enumerate(["c1", "c2", "c3"])
    ]
    community = {"id": "k", "human_readable_id": 0, "community": 0, "level": 0, "parent": -1, "children": []}
    community |= {"title": "All", "entity_ids": [row["id"] for row in entities], "text_unit_ids": ["c1"], "size": 5}
    community |= {"relationship_ids": [row["id"] for row in relationships], "period": "2024-01-01"}
    claims = [{"id": name, "subject_id": name, "object_id": "NONE"} for name in ENTITIES[0]]
    tables = {"entities": entities, "relationships": relationships, "text_units": text_units}
    for name, rows in (tables | {"communities": [community], "covariates": claims}).items():
        pd.DataFrame(rows).to_parquet(folder / f"{name}.parquet")
    return folder


def resolved(graph, identify=str, **options):
    return resolved_as(graph, [list(map(identify, names)) for names in ENTITIES], **options)


def resolved_as(graph, entities, **options):
    pairs = [(ids[0], other, "same") for ids in entities for other in ids[1:]]
    pairs += [(one[0], other[0], "different") for one, other in combinations(entities, 2)]
    return coref_spark.resolve(graph, constraints=pd.DataFrame(pairs, columns=["left", "right", "relation"]), **options)


def tables_in(folder):
    return {file.stem: pd.read_parquet(file) for file in folder.glob("*.parquet")}
