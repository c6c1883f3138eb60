"""Run by a Python that has the tools for which graphs are exported: load the files in a folder, and print as JSON what
each tool holds, which is the names of the nodes and the weights of the edges."""

import asyncio
import csv
import json
import os
import sys
from pathlib import Path

os.environ["LITELLM_LOCAL_MODEL_COST_MAP"] = "True"  # or importing GraphRAG fetches a price list


async def lightrag(folder):
    from lightrag.kg.networkx_impl import NetworkXStorage
    from lightrag.kg.shared_storage import initialize_share_data

    initialize_share_data()
    settings = {"working_dir": str(folder)}
    storage = NetworkXStorage("chunk_entity_relation", workspace="", global_config=settings, embedding_func=None)
    await storage.initialize()
    names = [(await storage.get_node(label))["entity_id"] for label in await storage.get_all_labels()]
    return names, [edge["weight"] for edge in await storage.get_all_edges()]


async def graphrag(folder):
    from graphrag.data_model.data_reader import DataReader
    from graphrag.index.workflows.create_communities import create_communities
    from graphrag.query import indexer_adapters as adapters
    from graphrag_storage.file_storage import FileStorage
    from graphrag_storage.tables.parquet_table_provider import ParquetTableProvider

    tables = ParquetTableProvider(FileStorage(base_dir=str(folder / "graphrag")))
    reader = DataReader(tables)
    entities = adapters.read_indexer_entities(await reader.entities(), await reader.communities(), None)
    relationships = adapters.read_indexer_relationships(await reader.relationships())
    for unit in adapters.read_indexer_text_units(await reader.text_units()):
        assert set(unit.entity_ids or ()) <= {entity.id for entity in entities}
    async with tables.open("communities") as communities, tables.open("entities") as nodes:
        assert await create_communities(communities, nodes, await reader.relationships(), 10, use_lcc=True, seed=0)
    return [entity.title for entity in entities], [relationship.weight for relationship in relationships]


async def kuzu(folder):
    """It takes the same files as Neo4j's importer does, once it is told their columns."""
    import kuzu

    database = kuzu.Connection(kuzu.Database(":memory:"))
    for table, name, kind, ends in (("Entity", "nodes", "NODE", 0), ("Edge", "relationships", "REL", 2)):
        with (file := folder / "neo4j" / f"{name}.csv").open(encoding="utf-8", newline="") as lines:
            headers = next(csv.reader(lines))[ends:]
        columns = ", ".join(f"`{header}` {'DOUBLE' if header.endswith(':double') else 'STRING'}" for header in headers)
        columns = f"FROM Entity TO Entity, {columns}" if ends else f"{columns}, PRIMARY KEY(`entity_id:ID`)"
        database.execute(f"CREATE {kind} TABLE {table}({columns})")
        database.execute(f"COPY {table} FROM '{file}' (HEADER=true, PARALLEL=false, AUTO_DETECT=false)")
    queries = ("MATCH (node) RETURN node.name", "MATCH ()-[edge]->() RETURN edge.`weight:double`")
    return [[row[0] for row in database.execute(query)] for query in queries]


if __name__ == "__main__":
    print(json.dumps({load.__name__: asyncio.run(load(Path(sys.argv[1]))) for load in (lightrag, graphrag, kuzu)}))
