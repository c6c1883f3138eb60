"""Entity resolution as a stage of a `pyspark.ml` Pipeline. All state is in Params, which Spark saves as JSON."""

import atexit
import json
import uuid
from collections.abc import Mapping
from functools import partialmethod
from typing import Any, TypeVar

from pyspark.ml import Estimator, Model
from pyspark.ml.param import Param, Params, TypeConverters
from pyspark.ml.util import DefaultParamsReadable, DefaultParamsWritable
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as sql

import coref_spark
from coref_spark.api.frames import Frames, closing_engines, library_of
from coref_spark.api.run import Folder
from coref_spark.engines.spark.storage import delete_folder
from coref_spark.errors import InputError
from coref_spark.tables.headers import find_header, plain, unused
from coref_spark.uris import child

__all__ = ["EntityResolver", "EntityResolverModel"]

Stage = TypeVar("Stage", bound=type[Params])


def _param(name: str, doc: str, converter: Any = TypeConverters.toString) -> Param[Any]:
    return Param(Params._dummy(), name, doc, converter)


def _as_json(value: Any) -> dict[str, Any]:
    if not isinstance(value, Mapping):
        raise TypeError(f"It is of type {type(value).__name__}. Give a dict, which can be saved with the stage.")
    return dict(json.loads(json.dumps(dict(value))))


def _as_model(value: Any) -> dict[str, Any]:
    return _as_json(value.as_json() if isinstance(value, coref_spark.Model) else value)


def _with_accessors(stage: Stage) -> Stage:
    """`getNameCol`, `setNameCol` and so on, as Spark's own stages have them."""
    for name, param in list(vars(stage).items()):
        if isinstance(param, Param):
            title = name[0].upper() + name[1:]
            setattr(stage, f"get{title}", partialmethod(_get, name))
            setattr(stage, f"set{title}", partialmethod(_set, name))
    return stage


def _get(stage: Params, name: str) -> Any:
    return stage.getOrDefault(name) if stage.isDefined(name) else None


def _set(stage: "_ResolverParams", name: str, value: Any) -> Any:
    return stage.setParams(**{name: value})


@_with_accessors
class _ResolverParams(Params, DefaultParamsReadable, DefaultParamsWritable):
    idCol = _param("idCol", "the mention's id; if the column is absent, a hash of the evidence")
    nameCol = _param("nameCol", "the mention as written; if the column is absent, it is composed of others")
    labelCol = _param("labelCol", "the true entity, which only fit reads")
    inputCols = _param("inputCols", "the columns of evidence; by default, all others", TypeConverters.toListString)
    predictionCol = _param("predictionCol", "the column to add, of entity ids")
    confidenceCol = _param("confidenceCol", "the column to add, of confidences")
    labels = _param("labels", '"partial", or "complete" if an unlabelled row belongs to no labelled entity')
    config = _param("config", "settings, as a dict of the tables of a TOML file", _as_json)
    seed = _param("seed", "the random seed", TypeConverters.toInt)
    workDir = _param("workDir", "a folder that every executor reaches, where transform works")

    def __init__(self, **params: Any) -> None:
        super().__init__()
        self._setDefault(idCol="mention_id", nameCol="name", labelCol="entity_id", labels="partial", config={}, seed=0)
        self._setDefault(predictionCol="prediction", confidenceCol="confidence")
        self.setParams(**params)

    def setParams(self, **params: Any) -> Any:
        """None puts a parameter back to its default."""
        if unknown := [name for name in params if not isinstance(getattr(type(self), name, None), Param)]:
            names = ", ".join(param.name for param in self.params)
            raise InputError(f"{type(self).__name__} has no parameter {unknown[0]}. It has {names}.")
        for name in params:
            self.clear(self.getParam(name))
        return self._set(**{name: value for name, value in params.items() if value is not None})

    def _header(self, frame: DataFrame, param: str) -> str | None:
        """Only a column that was not asked for by name may be absent."""
        if library_of(frame) != "spark":
            raise InputError(f"{type(self).__name__} takes a Spark DataFrame. For any other, call coref_spark.resolve.")
        header = find_header(wanted := self.getOrDefault(param), frame.columns, "the DataFrame")
        if header is None and self.isSet(param):
            raise InputError(f'The DataFrame has no column "{wanted}". Set {param} to one of {frame.columns}.')
        return header

    def _evidence(self, frame: DataFrame) -> list[Column]:
        """The name and the other evidence. A label is never among it, whatever `inputCols` says."""
        chosen = self.getOrDefault("inputCols") if self.isSet("inputCols") else frame.columns
        if absent := [header for header in chosen if header not in frame.columns]:
            raise InputError(f'inputCols names "{absent[0]}", which the DataFrame lacks. It has {frame.columns}.')
        roles = [self.getOrDefault(param) for param in ("idCol", "nameCol", "labelCol")]
        reserved = set(map(plain, [*roles, "mention_id", "name", "entity_id"]))
        others = [_column(header) for header in chosen if plain(header) not in reserved]
        name = self._header(frame, "nameCol")
        return [_column(name).alias("name"), *others] if name else others

    def _ids(self, frame: DataFrame) -> Column:
        if header := self._header(frame, "idCol"):
            return _column(header).cast("string")
        return sql.sha2(sql.to_json(sql.struct(*self._evidence(frame))), 256)


@_with_accessors
class EntityResolverModel(_ResolverParams, Model):
    """Resolves the rows that it is given among themselves, and adds each one's entity id and confidence."""

    model = _param("model", "a Model, or the content of its file; without it, the default model", _as_model)

    @closing_engines()
    def _transform(self, dataset: DataFrame) -> DataFrame:
        added = [self.getOrDefault(param) for param in ("predictionCol", "confidenceCol")]
        if taken := [name for name in added if name.lower() in map(str.lower, dataset.columns)]:
            raise InputError(f'The DataFrame has a column "{taken[0]}". Set another predictionCol or confidenceCol.')
        frames, ids = Frames.like(dataset), self._ids(dataset)
        own = child(self.getOrDefault("workDir"), uuid.uuid4().hex) if self.isSet("workDir") else None
        folder, engine = Folder(own, frames).uri, frames.on_spark()
        # The result reads its predictions whenever it is used, as does every DataFrame that is made from it.
        atexit.register(delete_folder, folder)
        try:
            found = self._resolved(
                dataset.select(ids.alias("mention_id"), *self._evidence(dataset)), child(folder, "run")
            )
            found = found.select(sql.sha2("mention_id", 256).alias("key"), "entity_id", "confidence")
            predictions = engine.to_frame(engine.from_frame(found).write(child(folder, "predictions")))
        finally:
            delete_folder(child(folder, "run"))
        key = unused("coref_spark_key", [*dataset.columns, *added])
        return dataset.withColumn(key, sql.sha2(ids, 256)).join(predictions.toDF(key, *added), key, "left").drop(key)

    def _resolved(self, mentions: DataFrame, out: str) -> DataFrame:
        stored = _get(self, "model")
        model = None if stored is None else coref_spark.Model.from_json(stored, "the model parameter")
        options = {name: self.getOrDefault(name) for name in ("config", "seed")}
        return coref_spark.resolve(mentions, out=out, model=model, **options).assignments


class EntityResolver(_ResolverParams, Estimator):
    """Trains on `labelCol`. If the DataFrame has none, the result resolves with the default model."""

    def _fit(self, dataset: DataFrame) -> EntityResolverModel:
        fitted = self._copyValues(EntityResolverModel())
        if (label := self._header(dataset, "labelCol")) is None:
            return fitted
        ids = [self._ids(dataset).alias("mention_id")] if self._header(dataset, "idCol") else []
        labelled = dataset.select(*ids, *self._evidence(dataset), _column(label).alias("entity_id"))
        options = {name: self.getOrDefault(name) for name in ("labels", "config", "seed")}
        return fitted.setParams(model=coref_spark.train(labelled, **options).as_json())


def _column(header: Any) -> Column:
    """Quoted, since Spark gives a dot in a name a meaning."""
    return sql.col("`" + header.replace("`", "``") + "`")
