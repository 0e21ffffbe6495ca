"""Sentence embeddings from a small ONNX model, for `--semantic`. Nothing else imports these libraries."""

import os
from collections.abc import Sequence
from typing import Any

from skillc.base.errors import UsageError
from skillc.base.text import shorten
from skillc.base.words import words
from skillc.core.queries.files import load_cache, save_cache
from skillc.explore.routing.router import Router
from skillc.explore.routing.tokens import is_unspaced

try:
    import numpy as np
    import onnxruntime  # type: ignore[import-untyped]
    from tokenizers import Tokenizer, Truncation
except ImportError as missing:
    raise UsageError(
        f"--semantic needs {missing.name}; in skillc's clone, run `pip install '.[semantic]'`"
    ) from None

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"

_WEIGHT_FILES = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
_CACHE = "router-vectors"
_MOST_TOKENS = 256
_CHINESE = "翻译这份数据报告"
_NAME_SHARE = 0.5  # beside 1 for the description and 1 for the triggers together


class Model:
    """A mean-pooling sentence encoder: a folder or hub repository with `tokenizer.json` and ONNX weights."""

    def __init__(self, source: str) -> None:
        tokenizer, weights = _local_files(source) if os.path.isdir(source) else _hub_files(source)
        self.identity = [
            (path, os.stat(path).st_size, os.stat(path).st_mtime_ns) for path in (tokenizer, weights)
        ]
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # on one short text, more threads only spin
        options.log_severity_level = 4
        try:
            settings = Tokenizer.from_file(tokenizer)
            settings.padding, settings.truncation = None, Truncation(_MOST_TOKENS)
            self._tokenizer = settings.compile()
            self._session = onnxruntime.InferenceSession(weights, options, ["CPUExecutionProvider"])
            self.width = len(self.embed("test"))
        except Exception as error:  # both libraries raise bare exceptions
            raise UsageError(
                f"{source} is not a usable embedding model: {shorten(str(error), 200)}"
            ) from None
        # An English model lacks most Chinese characters, and ranks such text worse than no model.
        spelled = self._tokenizer.decode(self._tokenizer.encode(_CHINESE).ids, skip_special_tokens=True)
        self._reads_unspaced = _CHINESE in spelled.replace(" ", "")

    def reads(self, text: str) -> bool:
        if text.isascii() or self._reads_unspaced:
            return True
        return 4 * sum(len(word) for word in words(text) if is_unspaced(word)) < len(text)

    def embed(self, text: str) -> Any:
        """One text at a time: with quantised weights, a vector would depend on the rest of its batch."""
        ids = np.array([self._tokenizer.encode(text).ids or [0]], dtype=np.int64)
        given = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        inputs = {one.name: given[one.name] for one in self._session.get_inputs()}
        output = self._session.run(None, inputs)[0][0]
        return _unit(output.mean(axis=0) if output.ndim == 2 else output)


class Meaning:
    """A model, and the vectors of the skills that it has read."""

    def __init__(self, source: str | None, root: str | None) -> None:
        """With a `root`, the vectors are kept in that library's cache."""
        self._model, self._root = Model(source or DEFAULT_MODEL), root
        identity, stored = (root and load_cache(root, _CACHE)) or (None, {})
        self._known: dict[str, bytes] = stored if identity == self._model.identity else {}

    def added_to(self, router: Router) -> Router:
        """The same router, adding each skill's likeness in meaning. Only new passages are embedded."""
        from concurrent.futures import ThreadPoolExecutor

        model, known = self._model, self._known
        keys = [repr(passages) for passages in router.passages]
        new = {key: passages for key, passages in zip(keys, router.passages, strict=True) if key not in known}
        if new:
            with ThreadPoolExecutor(min(os.cpu_count() or 1, 8)) as pool:
                embedded = pool.map(lambda one: _skill_vector(model, *one), new.values())
                known.update(zip(new, embedded, strict=True))
            self._known = {key: known[key] for key in keys}
            if self._root:
                save_cache(self._root, _CACHE, (model.identity, self._known))
        rows = b"".join(known[key] for key in keys)
        vectors = np.frombuffer(rows, dtype=np.float32).reshape(-1, model.width)

        def similarity(request: str) -> Sequence[float] | None:
            return (vectors @ model.embed(request)).tolist() if model.reads(request) else None

        return Router(router.data, similarity)


def _skill_vector(model: Model, name: str, description: str, triggers: list[str]) -> bytes:
    vector = _NAME_SHARE * model.embed(name)
    if model.reads(description):
        vector += model.embed(description)
    if examples := [model.embed(text) for text in triggers if model.reads(text)]:
        vector += np.mean(examples, axis=0)
    return bytes(_unit(vector).tobytes())


def _unit(vector: Any) -> Any:
    return (vector / (np.linalg.norm(vector) or 1)).astype(np.float32)


def _local_files(folder: str) -> tuple[str, str]:
    tokenizer, *weights = (os.path.abspath(f"{folder}/{name}") for name in ("tokenizer.json", *_WEIGHT_FILES))
    found = next(filter(os.path.isfile, weights), None)
    if not found or not os.path.isfile(tokenizer):
        raise UsageError(f"{folder} must hold tokenizer.json and one of: {', '.join(_WEIGHT_FILES)}")
    return tokenizer, found


def _hub_files(repository: str) -> tuple[str, str]:
    """A model that was downloaded before is used as it is, with no request to the hub."""
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import EntryNotFoundError

    if repository.startswith((".", "/", "~")):
        raise UsageError(f"there is no folder {repository}")
    problem: Exception | None = None
    for offline in (True, False):
        try:
            tokenizer = hf_hub_download(repository, "tokenizer.json", local_files_only=offline)
            for name in _WEIGHT_FILES:
                try:
                    return tokenizer, hf_hub_download(repository, name, local_files_only=offline)
                except EntryNotFoundError as error:
                    problem = error
        except Exception as error:  # the hub's client has no one base class for its failures
            problem = error
    raise UsageError(
        f"{repository} is not a folder, and could not be fetched from the Hugging Face hub "
        f"({shorten(str(problem), 160)}); --model takes a folder with tokenizer.json and model.onnx"
    )
