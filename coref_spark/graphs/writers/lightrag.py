"""A working folder of LightRAG's: the merged graph, and its stores under the merged names.

To delete a document, LightRAG looks up the document's nodes and edges, then their chunks, and rebuilds those that
have other chunks from the cached answers of its language model. So all of these must have the graph's names.
"""

import base64
import hashlib
import html
import json
import logging
import re
import unicodedata
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

import numpy as np

from coref_spark.errors import InputError
from coref_spark.graphs.graph import LIGHTRAG_FILE, LIGHTRAG_SEPARATOR, Dialect, lightrag_stores
from coref_spark.graphs.merging import ID, MEMBERS, Merged
from coref_spark.graphs.writers import graphml
from coref_spark.store.folder import Location
from coref_spark.tables.writing import write_file

log = logging.getLogger(__name__)
Store = dict[str, Any]
Key = tuple[str, ...]
"""The name of a node, or the sorted names at the ends of an edge."""
_FIELD = "<|#|>"
_RECORD = re.compile(
    r"(entity<\|#\|>)([^\n]*?)(?=<\|#\|>)|(relation(?:ship)?<\|#\|>)([^\n]*?<\|#\|>[^\n]*?)(?=<\|#\|>)"
)
_JSON_NAME = re.compile(r'("(?:name|source|target)"\s*:\s*)("(?:[^"\\\n]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*")')
_TIDIED = re.compile(r"""[\s"'“”‘’《》—-]""")
"""What LightRAG may have dropped from a name, or changed in it, between its model's answer and the graph."""


class _Names:
    """The merged graph by LightRAG's keys. LightRAG's own stores are whole in memory too."""

    def __init__(self, merged: Merged) -> None:
        nodes, edges = merged.nodes.collect().to_pylist(), merged.with_ends(merged.nodes, ID).collect().to_pylist()
        self.successors = {member: node[ID] for node in nodes for member in node[MEMBERS]}
        self.tidied = {_tidied(old): new for old, new in sorted(self.successors.items())}
        self.cells: dict[Key, Store] = {(node[ID],): node for node in nodes}
        self.cells |= {tuple(sorted((edge["source"], edge["target"]))): edge for edge in edges}

    def key(self, names: Iterable[str]) -> Key | None:
        """What a node or an edge has become, if it is still in the graph."""
        key = tuple(sorted(self.successors.get(name, "") for name in names))
        return key if key in self.cells else None

    def keys(self, many: Iterable[Iterable[str]]) -> list[Key]:
        return list(dict.fromkeys(filter(None, map(self.key, many))))

    def answered(self, name: str) -> str:
        return self.successors.get(name.strip()) or self.tidied.get(_tidied(name)) or name


def write(merged: Merged, out: str, overwrite: bool) -> list[str]:
    """The graph is written last, so that a folder which is changed in place is still recognised after a failure."""
    folder = Location.at(out)
    if source := _source(merged.graph.dialect, folder):
        names = _Names(merged)
        for name in lightrag_stores(source):
            write_file((folder / name).uri, partial(_store, source / name, _RENAMED.get(name), names), overwrite)
    graphml.write(merged, (folder / LIGHTRAG_FILE).uri, overwrite)
    if not source:
        return ["It has only the graph. For the stores too, export with --overwrite to a copy of the working folder."]
    return ["A merged node or edge has the vector of one of its parts. To embed them anew, run lightrag-rebuild-vdb."]


def _source(dialect: Dialect, out: Location) -> Location | None:
    """The folder whose stores go with the graph that was resolved: `out` itself, or the one that it was read from."""
    folders = [out] if lightrag_stores(out) else []
    folders += [Location.at(dialect.working_folder)] if dialect.working_folder else []
    for folder in folders:
        if (file := folder / LIGHTRAG_FILE).is_file() and hashlib.sha256(file.read()).hexdigest() == dialect.checksum:
            return folder
    if folders:
        raise InputError(
            f"{folders[-1]}: does not hold the graph that was resolved, so LightRAG's stores cannot be made to match. "
            "Resolve the working folder as it is now, or export with --overwrite to a copy of it as it was."
        )
    return None


def _store(file: Location, renamed: Callable[[_Names, Store], Store] | None, names: _Names, sink: Any) -> None:
    content = file.read()
    if renamed and content.strip():
        try:
            content = json.dumps(renamed(names, json.loads(content)), ensure_ascii=False).encode(errors="replace")
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise InputError(
                f"{file}: not a store of LightRAG's ({str(error)[:200]}). Stop LightRAG, and check that it loads."
            ) from None
    sink.write(content)


def _of_documents(field: str, names: _Names, store: Store) -> Store:
    """Each document's nodes, or its edges."""
    for row in store.values():
        keys = names.keys([item] if isinstance(item, str) else item for item in row[field])
        row |= {field: [key if len(key) > 1 else key[0] for key in keys], "count": len(keys)}
    return store


def _chunks(names: _Names, store: Store) -> Store:
    """The chunks of each node, or of each edge. `source_id` may hold only some, or those of a part without a row."""
    merged: Store = {}
    for old, row in store.items():
        if key := names.key(old.split(LIGHTRAG_SEPARATOR)):
            new = LIGHTRAG_SEPARATOR.join(key)
            cited = (names.cells[key].get("source_id") or "").split(LIGHTRAG_SEPARATOR)
            known = merged[new]["chunk_ids"] if new in merged else []
            chunks = list(filter(None, dict.fromkeys([*known, *row["chunk_ids"], *cited])))
            merged[new] = row | {"chunk_ids": chunks, "count": len(chunks)} | ({"_id": new} if "_id" in row else {})
    return merged


def _texts(names: _Names, store: Store) -> Store:
    """The chunks stay as they are. A node that was made by hand cites a word such as `manual_creation`."""
    cited = {one for cells in names.cells.values() for one in (cells.get("source_id") or "").split(LIGHTRAG_SEPARATOR)}
    if lacking := sum("chunk-" in one for one in cited - store.keys()):
        log.warning(
            "The stores are those of the last working folder alone, and lack %s of the chunks that the graph cites. "
            "LightRAG cannot quote or delete their documents. Insert all documents into one folder, and resolve that.",
            f"{lacking:,}",
        )
    return store


def _answers(names: _Names, store: Store) -> Store:
    """The model's extractions, whether as delimited records or as JSON."""

    def in_record(found: re.Match[str]) -> str:
        return (found[1] or found[3]) + _FIELD.join(map(names.answered, (found[2] or found[4] or "").split(_FIELD)))

    def in_json(found: re.Match[str]) -> str:
        return found[1] + json.dumps(names.answered(json.loads(found[2], strict=False)), ensure_ascii=False)

    for row in store.values():
        if row.get("cache_type") == "extract":
            answer = row["return"]
            row["return"] = _RECORD.sub(in_record, answer) if _FIELD in answer else _JSON_NAME.sub(in_json, answer)
    return store


def _vectors(fields: Key, prefix: str, names: _Names, store: Store) -> Store:
    """A merged node or edge takes the vector that had its name, or else the first of its parts'."""
    chosen: dict[Key, int] = {}
    for at, row in enumerate(store["data"]):
        old = tuple(sorted(row[field] for field in fields))
        if (key := names.key(old)) and (key == old or key not in chosen):
            chosen[key] = at
    matrix = np.frombuffer(base64.b64decode(store["matrix"]), np.float32).reshape(-1, store["embedding_dim"])
    rows = [
        store["data"][at]
        | {field: names.cells[key][field] for field in ("source_id", "file_path") if names.cells[key].get(field)}
        | dict(zip(fields, key, strict=True))
        | {"__id__": prefix + hashlib.md5("".join(key).encode(), usedforsecurity=False).hexdigest()}
        for key, at in chosen.items()
    ]
    return store | {"data": rows, "matrix": base64.b64encode(matrix[list(chosen.values())].tobytes()).decode()}


def _tidied(name: str) -> str:
    return _TIDIED.sub("", unicodedata.normalize("NFKC", html.unescape(name)))


_RENAMED: dict[str, Callable[[_Names, Store], Store]] = {
    "kv_store_full_entities.json": partial(_of_documents, "entity_names"),
    "kv_store_full_relations.json": partial(_of_documents, "relation_pairs"),
    "kv_store_entity_chunks.json": _chunks,
    "kv_store_relation_chunks.json": _chunks,
    "kv_store_text_chunks.json": _texts,
    "kv_store_llm_response_cache.json": _answers,
    "vdb_entities.json": partial(_vectors, ("entity_name",), "ent-"),
    "vdb_relationships.json": partial(_vectors, ("src_id", "tgt_id"), "rel-"),
}
