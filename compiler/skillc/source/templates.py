"""Renders one Jinja template in a sandbox that can read the skill and `_shared/`, and nothing else."""

from __future__ import annotations

import posixpath
import re
import traceback
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property
from typing import Any

from jinja2 import FunctionLoader, StrictUndefined, TemplateNotFound, TemplateSyntaxError, nodes
from jinja2.exceptions import SecurityError
from jinja2.lexer import Lexer
from jinja2.runtime import Context
from jinja2.sandbox import ImmutableSandboxedEnvironment

from skillc.base import limits
from skillc.base.errors import Refusal
from skillc.formats.rules import LIMIT
from skillc.formats.text import check_size, decode
from skillc.source import rules
from skillc.trees.tree import File, Tree

_WIDEST_NUMBER = 100_000


class Renderer(ImmutableSandboxedEnvironment):
    """One per process, so that a partial is compiled once for all its users."""

    intercepted_binops = frozenset(("*", "**", "+", "%"))

    def __init__(self, tree: Tree) -> None:
        super().__init__(
            loader=FunctionLoader(self._source),
            undefined=StrictUndefined,
            keep_trailing_newline=True,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
            optimized=False,
        )
        # Both are random, and output must depend on the sources alone.
        del self.globals["lipsum"], self.filters["random"]
        for name in ("center", "indent", "batch", "slice", "format", "wordwrap", "tojson"):
            self.filters[name] = _with_small_numbers(self.filters[name])
        self.filters["_step"] = self._counted
        self.filters["_sized"] = _sized
        self.tree = tree
        self.files: dict[str, File] = {}
        self.find: Callable[[str], File | None] = lambda name: None
        self.asked: dict[str, str | None] = {}
        self.read_target: set[str | None] = set()  # the templates that mention the variable
        self.steps = 0

    @cached_property
    def lexer(self) -> Lexer:
        """Jinja looks for the next tag at each character of prose. Looking at each `{` finds the same one."""
        lexer = Lexer(self)
        for state in ("root", "raw_begin"):
            rule = lexer.rules[state][0]
            pattern = rule.pattern.pattern.replace("(.*?)", r"((?:[^{]*+\{)*?[^{]*+)", 1)
            lexer.rules[state][0] = rule._replace(pattern=re.compile(pattern, rule.pattern.flags))
        return lexer

    def render(self, file: File, find: Callable[[str], File | None], variables: Mapping[str, Any]) -> str:
        """Afterwards `asked` has each name that the template included, with the digest it got."""
        self.find, self.asked, self.steps = find, {}, 0
        self.files[file.source] = file
        pieces, size = [], 0
        try:
            for piece in self.get_template(file.source).generate(variables):
                pieces.append(piece)
                size += len(piece)
                if size > limits.MARKDOWN_BYTES:
                    raise OverflowError(f"the result is past the limit of {limits.MARKDOWN_BYTES:,} bytes")
            return "".join(pieces).encode().decode()
        except Refusal:
            raise
        except TemplateSyntaxError as error:
            raise Refusal(
                rules.TEMPLATE.at(error.name or file.source, str(error.message), error.lineno)
            ) from None
        except Exception as error:  # a template can raise whatever its expressions raise
            frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename in self.files]
            path, line = (frames[-1].filename, frames[-1].lineno or 1) if frames else (file.source, 1)
            message = str(error) or type(error).__name__
            if isinstance(error, TemplateNotFound):
                message = f'there is no "{error.name}" in _shared/ or in the skill'
            elif isinstance(error, RecursionError):
                message = "the template includes or calls itself without end"
            rule = LIMIT if isinstance(error, OverflowError | MemoryError) else rules.TEMPLATE
            raise Refusal(rule.at(path, message, line)) from None

    def join_path(self, template: str, parent: str) -> str:
        self._step()
        file = self.find(posixpath.normpath(template))
        self.asked[posixpath.normpath(template)] = file and file.digest
        if file is None:
            raise TemplateNotFound(template)
        self.files[file.source] = file
        return file.source

    def _source(self, path: str) -> tuple[str, str, None]:
        check_size(self.files[path].size, limits.MARKDOWN_BYTES, path)
        try:
            return decode(self.tree.content(self.files[path])), path, None
        except Refusal as refusal:
            raise Refusal(refusal.diagnostics[0].moved(path)) from None

    def _parse(self, source: str, name: str | None, filename: str | None) -> nodes.Template:
        """Count every pass of every loop, and weigh every value that is kept."""
        template = super()._parse(source, name, filename)
        for node in list(template.find_all((nodes.For, nodes.Assign, nodes.Name))):
            if isinstance(node, nodes.Name):
                self.read_target.update([name] if node.name == "target" else [])
                continue
            field, check = ("iter", "_step") if isinstance(node, nodes.For) else ("node", "_sized")
            setattr(
                node, field, nodes.Filter(getattr(node, field), check, [], [], None, None, lineno=node.lineno)
            )
        return template.set_environment(self)  # type: ignore[return-value]

    def make_globals(self, d: Any) -> Any:
        return self.globals

    def _step(self) -> None:
        self.steps += 1
        if self.steps > limits.TEMPLATE_STEPS:
            raise OverflowError(f"the template is past the limit of {limits.TEMPLATE_STEPS:,} steps")

    def _counted(self, items: Iterable[Any]) -> Iterator[Any]:
        for item in items:
            self._step()
            yield item

    def call(self, context: Context, obj: Any, /, *args: Any, **kwargs: Any) -> Any:
        self._step()
        if isinstance(getattr(obj, "__self__", None), str):
            _check_numbers(*args)
        return _sized(super().call(context, obj, *args, **kwargs))

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        if operator == "%" and isinstance(left, str):
            raise SecurityError("use the `format` filter or `~` instead of `%` on text")
        if operator in ("*", "**"):
            weight = [abs(side) if isinstance(side, int | float) else len(side) for side in (left, right)]
            numbers = isinstance(left, int | float) and isinstance(right, int | float)
            if (operator == "**" and weight[1] > 64) or weight[0] * weight[1] > (
                1e100 if numbers else limits.MIB
            ):
                raise OverflowError(f"the result of `{operator}` is too large")
        return _sized(super().call_binop(context, operator, left, right))


def _sized(value: Any) -> Any:
    if isinstance(value, str | list | tuple) and len(value) > limits.MARKDOWN_BYTES:
        raise OverflowError(f"a value is past the limit of {limits.MARKDOWN_BYTES:,} characters")
    return value


def _check_numbers(*values: Any) -> None:
    if any(isinstance(value, int) and value > _WIDEST_NUMBER for value in values):
        raise OverflowError(f"a width or count is past the limit of {_WIDEST_NUMBER:,}")


def _with_small_numbers(function: Callable[..., Any]) -> Callable[..., Any]:
    def checked(*args: Any, **kwargs: Any) -> Any:
        _check_numbers(*args[1:], *kwargs.values())
        return function(*args, **kwargs)

    checked.__dict__.update(function.__dict__)  # Jinja reads what to pass from these attributes
    return checked
