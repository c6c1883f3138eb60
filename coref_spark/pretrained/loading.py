"""Fetching a model's files, and running its network. None of its code is run, and nothing is uploaded."""

import hashlib
import json
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np

from coref_spark.errors import InputError
from coref_spark.pretrained import tokeniser
from coref_spark.pretrained.int8 import quantise
from coref_spark.pretrained.transformer import FAMILIES, Feed, build, can_build

LONGEST = 128
"""Tokens read at once. Sentence encoders and taggers were mostly trained on no more, and do worse beyond."""
POOLING_FILE = "1_Pooling/config.json"
_WEIGHT_FILES = "model*.safetensors"
_GRAPH_FILES = ("onnx/model.onnx", "model.onnx")
_GRAPHS_AND_DATA = tuple(f"{name}*" for name in _GRAPH_FILES)
RUNNABLE = f"with {_GRAPH_FILES[0]} or the safetensors weights of one of: {', '.join(FAMILIES)}"


class Purpose(NamedTuple):
    """What a model is loaded for, in the words of the messages."""

    subject: str
    noun: str
    extra: str
    without_extra: str
    cure: str


class _Revised(Protocol):
    revision: str


T = TypeVar("T", bound=_Revised)
_loading = threading.Lock()
_loaded: dict[tuple[Any, str, str], Any] = {}


def shared(make: Callable[[str, str], T], model: str, revision: str) -> T:
    """The one copy of a model in this process, which its threads share."""
    with _loading:
        if (make, model, revision) not in _loaded:
            made = make(model, revision)
            _loaded[make, model, revision] = _loaded.setdefault((make, model, made.revision), made)
        return _loaded[make, model, revision]


@contextmanager
def explained(purpose: Purpose, model: str, revision: str) -> Iterator[None]:
    """Turn whatever keeps a model from loading into one message."""
    try:
        yield
    except ImportError as error:
        raise InputError(
            f"{purpose.subject} needs {error.name}, which is not installed. Run pip install "
            f"'coref-spark[{purpose.extra}]', with Spark on every executor too{purpose.without_extra}."
        ) from None
    except (InputError, MemoryError):
        raise
    except Exception as error:  # tokenizers and ONNX Runtime raise no narrower class
        cause = f"it lacks or names {error}" if isinstance(error, KeyError) else str(error).partition("\n")[0]
        place = f'{purpose.subject} "{model}"{revision and f" at revision {revision}"}'
        raise InputError(f"{place}: {cause.rstrip('.')}. {purpose.cure}.") from None


class Files:
    """Their `revision` is a commit on the hub, by default the latest, or the hash of a folder's files."""

    def __init__(self, model: str, revision: str, purpose: Purpose) -> None:
        self._model, self.revision = model, revision
        self.folder = self._fetched(POOLING_FILE, *tokeniser.FILES)
        self.revision = _digest(self.folder) if os.path.isdir(model) else self.folder.name
        if os.path.isdir(model) and revision not in ("", self.revision):
            raise InputError(
                f"{model}: the {purpose.noun} has changed since the run or model was made, so what they give cannot "
                "be compared. Restore its files, or resolve or train again."
            )
        self.config: dict[str, Any] = json.loads((self.folder / "config.json").read_bytes())
        if self.config.get("is_encoder_decoder"):
            raise ValueError("it has a decoder")
        self.longest: int = min(LONGEST, self.config.get("max_position_embeddings", 2 * LONGEST) - 2)

    def graph(self) -> Path | list[Path]:
        """The graph that was published, or else the weights from which one can be built."""
        folder = self._fetched(*_GRAPHS_AND_DATA)
        for name in _GRAPH_FILES:
            if (folder / name).is_file():
                return folder / name
        if can_build(self.config) and (files := sorted(self._fetched(_WEIGHT_FILES).glob(_WEIGHT_FILES))):
            return files
        raise ValueError(f"it is of type {self.config.get('model_type')}, and has no weights or graph that can be run")

    def _fetched(self, *patterns: str) -> Path:
        """The model's folder, with those of these files that it has. A download's is named after its commit."""
        from huggingface_hub import snapshot_download
        from huggingface_hub.utils import disable_progress_bars

        if os.path.isdir(self._model):
            return Path(self._model)
        disable_progress_bars()
        wanted = ["config.json", *patterns]  # the client warns if no file matches
        return Path(snapshot_download(self._model, revision=self.revision or None, allow_patterns=wanted))


class Network:
    """From token ids to a vector for each token: the encoder's last states, or `with_head` the scores of the tags."""

    def __init__(self, files: Files, with_head: bool = False, int8: bool = False) -> None:
        import onnx
        import onnxruntime

        self._feed: Feed = self._feed_ids
        graph, source = None, files.graph()
        if isinstance(source, list):
            graph, self._feed = build(files.config, source, with_head, int8)
        elif int8 and source.stat().st_size > sum(file.stat().st_size for file in source.parent.glob("*.onnx?*")):
            quantise(graph := onnx.load(source))  # one with its weights apart may be too large to pass on as bytes
        options = onnxruntime.SessionOptions()
        # The engine already gives each core its own rows, and sums that threads share can round differently.
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 4
        loaded = graph.SerializeToString() if graph else source
        self._session = onnxruntime.InferenceSession(loaded, options, providers=["CPUExecutionProvider"])

    def __call__(self, ids: np.ndarray, mask: np.ndarray) -> np.ndarray:
        vectors = self._session.run(None, self._feed(ids, mask))[0]
        if vectors.ndim != 3:
            raise ValueError("its graph gives no vector for each token")
        return vectors

    def _feed_ids(self, ids: np.ndarray, mask: np.ndarray) -> dict[str, np.ndarray]:
        known = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        known["position_ids"] = np.zeros_like(ids) + np.arange(ids.shape[1])
        return {wanted.name: known[wanted.name] for wanted in self._session.get_inputs()}


def _digest(folder: Path) -> str:
    """A folder has no history, so one that has changed can only be refused."""
    digest = hashlib.sha256()
    tokens = tokeniser.FILES[:1] if (folder / tokeniser.FILES[0]).is_file() else tokeniser.FILES
    for pattern in ("config.json", *tokens, POOLING_FILE, _WEIGHT_FILES, *_GRAPHS_AND_DATA):
        for file in sorted(folder.glob(pattern)):
            with file.open("rb") as content:
                digest.update(hashlib.file_digest(content, "sha256").digest())
    return digest.hexdigest()[:40]
