"""Moving a whole new run over the old.

The staged manifest is the point of no return. Before it is written the old run is untouched. After it, every step can
be repeated, so whoever comes next finishes the move, and until then `open_run` finds each table where it lies.
"""

from concurrent.futures import ThreadPoolExecutor

from coref_spark.store.folder import Location
from coref_spark.store.run import MANIFEST, STAGED, UNFINISHED, table_names

RETIRED = "retired"
COPY_THREADS = 16


def publish(folder: Location) -> None:
    """Make the staged run the folder's, if there is a whole one. Files that belong to neither run are left alone."""
    staged, old = folder / STAGED, folder / UNFINISHED / RETIRED
    manifest = (staged / MANIFEST).read_json()
    if not manifest:
        return
    names = table_names(manifest)
    old.create()
    if (folder / MANIFEST).is_file():
        (folder / MANIFEST).move_file(old / MANIFEST)
    for name in names:
        if (staged / name).exists():
            _retire(folder / name, old / name)
            _transfer(staged / name, folder / name)
    for name in table_names((old / MANIFEST).read_json()):
        if name not in names:
            _retire(folder / name, old / name)
    (staged / MANIFEST).move_file(folder / MANIFEST)


def _retire(table: Location, retired: Location) -> None:
    if table.can_rename and table.exists():
        retired.delete()
        table.system.move(table.path, retired.path)
    else:
        table.delete()


def _transfer(source: Location, target: Location) -> None:
    if source.can_rename:
        source.system.move(source.path, target.path)
        return

    def copy(name: str) -> None:
        source.system.copy_file((source / name).path, (target / name).path)

    with ThreadPoolExecutor(COPY_THREADS) as pool:
        list(pool.map(copy, source.listing()))
