"""Run by a Python that has the tools for which graphs are exported: `consumers.py FUNCTION FOLDER [ARGUMENT]` prints as
JSON what the tool makes of the folder. Language models and encoders are stand-ins that run in this process."""

import asyncio
import csv
import json
import os
import sys
import zlib
from pathlib import Path

os.environ["LITELLM_LOCAL_MODEL_COST_MAP"] = "True"  # or importing GraphRAG fetches a price list
DOCUMENTS = {
    "keeper": (
        {"Ada Quill": "Keeps the light.", "Skerry Light": "A tower."},
        [("Ada Quill", "Skerry Light", "Keeps.")],
    ),
    "rower": (
        {'"ADA QUILL"': "Rows ashore.", "The Skerry Light": "Of granite.", "Fennick": "Sells oil."},
        [("The Skerry Light", '"ADA QUILL"', "Lives there."), ("Fennick", '"ADA QUILL"', "Sells to her.")],
    ),
}
"""What the stand-in extracts from each document. LightRAG takes the quotes off a name."""


class Letters:
    def encode(self, text):
        return list(map(ord, text))

    def decode(self, tokens):
        return "".join(map(chr, tokens))


async def opened_lightrag(folder, as_json=False):
    import numpy as np
    from lightrag import LightRAG
    from lightrag.utils import EmbeddingFunc, Tokenizer

    async def answer(prompt, system_prompt=None, **_):
        ((nodes, edges),) = [
            found for name, found in DOCUMENTS.items() if f"The {name}'s log" in f"{system_prompt}{prompt}"
        ]
        if as_json:
            entities = [{"name": name, "type": "thing", "description": text} for name, text in nodes.items()]
            relations = [
                {"source": one, "target": other, "keywords": "sea", "description": text} for one, other, text in edges
            ]
            return json.dumps({"entities": entities, "relationships": relations})
        records = [("entity", name, "thing", text) for name, text in nodes.items()]
        records += [("relation", one, other, "sea", text) for one, other, text in edges]
        return "\n".join([*map("<|#|>".join, records), "<|COMPLETE|>"])

    async def embed(texts, **_):
        return np.array([np.random.default_rng(zlib.crc32(text.encode())).normal(size=8) for text in texts])

    rag = LightRAG(
        working_dir=str(folder),
        llm_model_func=answer,
        embedding_func=EmbeddingFunc(8, func=embed),
        tokenizer=Tokenizer("letters", Letters()),
        entity_extract_max_gleaning=0,
        entity_extraction_use_json=as_json,
    )
    await rag.initialize_storages()
    return rag


async def insert(folder, answers):
    rag = await opened_lightrag(folder, answers == "json")
    await rag.ainsert([f"The {name}'s log." for name in DOCUMENTS], ids=list(DOCUMENTS))
    await rag.finalize_storages()


async def delete(folder, document):
    """What LightRAG's own audits miss in the folder, and the descriptions that are left without the document."""
    from lightrag.tools.kg_integrity_repair import audit_kg_integrity
    from lightrag.tools.rebuild_vdb import check_vdb_consistency

    rag = await opened_lightrag(folder)
    graph = rag.chunk_entity_relation_graph
    audits = await audit_kg_integrity(rag) | await check_vdb_consistency(graph, rag.entities_vdb, rag.relationships_vdb)
    faults = {name: found for name, found in audits.items() if found and name.startswith(("missing", "orphan"))}
    assert (await rag.adelete_by_doc_id(document)).status == "success"
    found = await graph.get_all_nodes(), await graph.get_all_edges()
    nodes, edges = ([each["description"] for each in items] for items in found)
    vectors = [len((await each.client_storage)["data"]) for each in (rag.entities_vdb, rag.relationships_vdb)]
    await rag.finalize_storages()
    return {"faults": faults, "nodes": sorted(nodes), "edges": sorted(edges), "vectors": vectors}


async def graphrag(folder):
    """The titles, the weights, and the titles of the entities that its clustering puts in a community."""
    from graphrag.data_model.data_reader import DataReader
    from graphrag.index.workflows.create_communities import create_communities
    from graphrag.query import indexer_adapters as adapters
    from graphrag_storage.file_storage import FileStorage
    from graphrag_storage.tables.parquet_table_provider import ParquetTableProvider

    tables = ParquetTableProvider(FileStorage(base_dir=str(folder)))
    reader = DataReader(tables)
    async with tables.open("communities") as communities, tables.open("entities") as nodes:
        await create_communities(communities, nodes, await reader.relationships(), 10, use_lcc=True, seed=0)
    entities = adapters.read_indexer_entities(await reader.entities(), await reader.communities(), None)
    relationships = adapters.read_indexer_relationships(await reader.relationships())
    for unit in adapters.read_indexer_text_units(await reader.text_units()) if await tables.has("text_units") else ():
        assert set(unit.entity_ids or ()) <= {entity.id for entity in entities}
    clustered = {member for members in (await reader.communities())["entity_ids"] for member in members}
    return {
        "titles": sorted(entity.title for entity in entities),
        "weights": sorted(relationship.weight for relationship in relationships),
        "clustered": sorted(entity.title for entity in entities if entity.id in clustered),
    }


async def kuzu(folder):
    """It takes the same files as Neo4j's importer does, once it is told their columns."""
    import kuzu

    database = kuzu.Connection(kuzu.Database(":memory:"))
    for table, name, kind, ends in (("Entity", "nodes", "NODE", 0), ("Edge", "relationships", "REL", 2)):
        with (file := folder / f"{name}.csv").open(encoding="utf-8", newline="") as lines:
            headers = next(csv.reader(lines))[ends:]
        columns = ", ".join(f"`{header}` {'DOUBLE' if header.endswith(':double') else 'STRING'}" for header in headers)
        columns = f"FROM Entity TO Entity, {columns}" if ends else f"{columns}, PRIMARY KEY(`entity_id:ID`)"
        database.execute(f"CREATE {kind} TABLE {table}({columns})")
        database.execute(f"COPY {table} FROM '{file}' (HEADER=true, PARALLEL=false, AUTO_DETECT=false)")
    queries = ("MATCH (node) RETURN node.name", "MATCH ()-[edge]->() RETURN edge.`weight:double`")
    return [sorted(row[0] for row in database.execute(query)) for query in queries]


if __name__ == "__main__":
    function, folder, *arguments = sys.argv[1:]
    print(json.dumps(asyncio.run(globals()[function](Path(folder), *arguments))))
