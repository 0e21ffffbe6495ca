"""Renders one Jinja template in a sandbox that can read the skill and `_shared/`, and nothing else."""

import posixpath
import re
import traceback
from collections.abc import (
    Callable,
    ItemsView,
    Iterable,
    Iterator,
    KeysView,
    Mapping,
    ValuesView,
)
from functools import cached_property
from types import GeneratorType
from typing import Any

from jinja2 import FunctionLoader, StrictUndefined, TemplateNotFound, TemplateSyntaxError, Undefined, nodes
from jinja2.exceptions import SecurityError
from jinja2.filters import make_attrgetter
from jinja2.lexer import Lexer
from jinja2.runtime import Context
from jinja2.sandbox import ImmutableSandboxedEnvironment

from skillc.base import limits
from skillc.base.errors import Refusal
from skillc.core.formats.rules import LIMIT
from skillc.core.formats.text import check_size, decode
from skillc.core.source import rules
from skillc.core.trees.tree import File, Tree

_WIDEST_NUMBER = 100_000

# Where an author sets the values of each variable.
_SET_IN = {
    "library": "in skillc.yaml",
    "vars": "under `variables` in skillc.yaml",
    "contract": "in the skill's contract",
}

# Filters, tests and methods, by what they can cost.
_CONSTANT_TIME = ("length", "count", "first", "last", "default", "d", "defined", "undefined", "none", "attr")
_SLOW = ("wordwrap", "urlize", "title", "striptags", "pprint", "wordcount", "sum")
_TAKE_WIDTH = (
    "center",
    "ljust",
    "rjust",
    "zfill",
    "indent",
    "batch",
    "slice",
    "format",
    "wordwrap",
    "tojson",
)
_MULTIPLY = ("replace", "join", "indent", "expandtabs", "wordwrap", "tojson", "translate")
_MAKE_TEXT = (
    *("string", "format", "join", "replace", "upper", "lower", "title", "capitalize", "trim", "center"),
    *("pprint", "escape", "e", "forceescape", "safe", "striptags", "urlencode", "urlize", "xmlattr"),
)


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
            extensions=["jinja2.ext.loopcontrols"],
            finalize=self._printable,
        )
        # Both are random, and output must depend on the sources alone.
        del self.globals["lipsum"], self.filters["random"]
        for table in list[dict[str, Any]]((self.filters, self.tests)):
            table.update({name: self._metered(name, function) for name, function in table.items()})
        self.filters |= {"_step": self._counted, "_weigh": self._weighed, "_text": self._printable}
        self.tree = tree
        self.files: dict[str, File] = {}
        self.find: Callable[[str], File | None] = lambda name: None
        self.included: list[str] = []
        self.read_target: set[str | None] = set()  # the templates that mention the variable
        self.variables: Mapping[str, Any] = {}
        self.steps = self.work = 0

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
        """Afterwards `included` has the path of each file that the template included."""
        self.find, self.included, self.steps, self.work = find, [], 0, 0
        self.files[file.source], self.variables = file, variables
        # Jinja runs an imported template once. Each skill must make, and so depend on, its own imports.
        for template in self.cache.values() if self.cache else ():
            template._module = None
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
            elif isinstance(error, SecurityError):
                message += "; a template can only read data and make new values, as in `ns.a = ns.a + [1]`"
            elif isinstance(error, RecursionError):
                message = "the template includes or calls itself without end"
            rule = LIMIT if isinstance(error, OverflowError | MemoryError) else rules.TEMPLATE
            raise Refusal(rule.at(path, message, line)) from None

    def getattr(self, obj: Any, attribute: str) -> Any:
        """Jinja's own words for a missing value name neither it nor where it is set."""
        for name, place in _SET_IN.items():
            if obj is self.variables[name] and attribute not in obj and not hasattr(obj, attribute):
                return self.undefined(f"`{name}.{attribute}` is not set; set `{attribute}` {place}")
        if obj is self.variables["skill"] and attribute == "version" and attribute not in obj:
            return self.undefined(
                "the plugins have different versions; set `version` in the skill's contract"
            )
        return super().getattr(obj, attribute)

    def join_path(self, template: str, parent: str) -> str:
        self._step()
        file = self.find(posixpath.normpath(template))
        if file is None:
            raise TemplateNotFound(template)
        self.included.append(file.source)
        self.files[file.source] = file
        return file.source

    def _source(self, path: str) -> tuple[str, str, None]:
        check_size(self.files[path].size, limits.MARKDOWN_BYTES, path)
        try:
            return decode(self.tree.content(self.files[path])), path, None
        except Refusal as refusal:
            raise Refusal(refusal.diagnostics[0].moved(path)) from None

    def _parse(self, source: str, name: str | None, filename: str | None) -> nodes.Template:
        """Count every pass of every loop, and weigh every value that is kept, compared, cut or joined."""
        template = super()._parse(source, name, filename)

        def through(check: str, node: Any) -> nodes.Expr:
            return nodes.Filter(node, check, [], [], None, None, lineno=node.lineno)

        for node in list(template.find_all(nodes.Node)):
            if isinstance(node, nodes.Name) and node.name == "target":
                self.read_target.add(name)
            elif isinstance(node, nodes.For):
                node.iter = through("_step", node.iter)
            elif isinstance(node, nodes.Assign) or (
                isinstance(node, nodes.Getitem) and isinstance(node.arg, nodes.Slice)
            ):
                node.node = through("_weigh", node.node)
            elif isinstance(node, nodes.Operand):
                node.expr = through("_weigh", node.expr)
            elif isinstance(node, nodes.Concat):
                node.nodes = [through("_text", part) for part in node.nodes]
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

    def _weighed(self, value: Any, *, as_text: bool = False) -> Any:
        """Charge for a value by its whole size. A list can hold one list many times."""
        pending = [value]
        while pending:
            item = pending.pop()
            if isinstance(item, str | bytes):
                if len(item) > limits.MARKDOWN_BYTES:
                    raise OverflowError(f"a value is past the limit of {limits.MARKDOWN_BYTES:,} characters")
                self.work += len(item) >> 4
            elif isinstance(item, range):
                self.work += len(item)
            elif isinstance(item, Mapping | list | tuple | KeysView | ValuesView | ItemsView):
                self.work += len(item)
                pending += item.items() if isinstance(item, Mapping) else item
            elif as_text and not isinstance(item, int | float | Undefined | None):
                what = "a method or function" if callable(item) else "an object, and not text"
                raise TypeError(f"this value is {what}; {_hint(item)}")
            if self.work > limits.TEMPLATE_VALUES:
                raise OverflowError(
                    f"the template is past the limit of {limits.TEMPLATE_VALUES:,} values handled"
                )
        return value

    def _printable(self, value: Any) -> Any:
        """Anything but data would print as an address, which differs on each run."""
        return self._weighed(value, as_text=True)

    def _metered(self, name: str, function: Callable[..., Any]) -> Callable[..., Any]:
        def checked(*args: Any, **kwargs: Any) -> Any:
            # Jinja passes some filters its context first, and `map` and `select` give generators.
            given = [list(one) if isinstance(one, GeneratorType) else one for one in args]
            values = [*given[hasattr(function, "jinja_pass_arg") :], *kwargs.values()]
            if name not in _CONSTANT_TIME:
                self._check(values, name)
            if name == "join" and (attribute := kwargs.get("attribute", given[3:] and given[3])):
                self._printable(list(map(make_attrgetter(self, attribute), values[0])))
            result = function(*given, **kwargs)
            return result if name in _CONSTANT_TIME else self._weighed(result)

        checked.__dict__.update(getattr(function, "__dict__", {}))  # which tell Jinja what to pass
        return checked

    def _check(self, values: list[Any], name: str) -> None:
        before = self.work
        self._weighed(values, as_text=name in _MAKE_TEXT)
        numbers = [one for one in values[1:] if isinstance(one, int)]
        if name in _TAKE_WIDTH and max(numbers, default=0) > _WIDEST_NUMBER:
            raise OverflowError(f"a width or count is past the limit of {_WIDEST_NUMBER:,}")
        if name in _MULTIPLY:  # each of the pieces can grow by a whole argument
            added = max([0, *numbers, *(len(one) for one in values[1:] if isinstance(one, str))])
            pieces = _pieces(name, values)
            if pieces * added > limits.MARKDOWN_BYTES:
                raise OverflowError(f"the result of `{name}` is too large")
        if name == "format" and re.search(r"[%:][^%{}\s]{0,3}(?:\d{6}|\*|\{)", str(values[0])):
            raise OverflowError(f"a width or count is past the limit of {_WIDEST_NUMBER:,}")
        if name == "format" and re.search(r"\{\w*\.[A-Za-z_]", str(values[0])):
            raise SecurityError("pass the attribute to `format`, and not the value that has it")
        self.work += (self.work - before) * (name in _SLOW) * 16

    def call(self, context: Context, obj: Any, /, *args: Any, **kwargs: Any) -> Any:
        self._step()
        args = tuple(list(one) if isinstance(one, GeneratorType) else one for one in args)
        method = getattr(obj, "__wrapped__", obj)  # the sandbox wraps `str.format`
        if isinstance(own := getattr(method, "__self__", None), str | list | tuple):
            name = method.__name__.removesuffix("_map")
            self._check([*args[:1], own] if name == "join" else [own, *args, *kwargs.values()], name)
        return self._weighed(super().call(context, obj, *args, **kwargs))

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
        return self._weighed(super().call_binop(context, operator, left, right))


def _pieces(name: str, values: list[Any]) -> int:
    whole = values[0] if values and isinstance(values[0], str | list | tuple | Mapping) else ""
    if isinstance(whole, str) and name in ("replace", "indent", "expandtabs"):
        return whole.count(
            str(values[1]) if name == "replace" and values[1:] else "\n" if name == "indent" else "\t"
        )
    return len(whole) if name == "join" else len(whole) // 16


def _hint(value: Any) -> str:
    if callable(value) and isinstance(getattr(value, "__self__", None), Mapping):
        return f'for the key of that name, write `["{value.__name__}"]`'
    return "call it with `()`" if callable(value) else "make text of it with `| list` or `| join`"
