"""The working folder of LightRAG, whose stores refer to the nodes of its graph by name."""

import posixpath
import re

from coref_spark.graphs.graph import LIGHTRAG_FILE
from coref_spark.store.folder import Location
from coref_spark.tables.files import File
from coref_spark.uris import absolute, shown

_STORE = re.compile(r"(kv_store|vdb)_\w+\.json")


def stores_in(folder: Location) -> list[str]:
    return [name for name in folder.names() if _STORE.fullmatch(name)]


def working_folder_of(file: File) -> str:
    """The folder that has this graph and its stores. It is not kept if it takes credentials to reach it."""
    folder, name = posixpath.split(uri := absolute(file.uri))
    return folder if name == LIGHTRAG_FILE and shown(uri) == uri and stores_in(Location.at(folder)) else ""
