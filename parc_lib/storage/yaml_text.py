"""Read YAML as people mean it, within limits on its size, nesting and aliases."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml
from yaml.composer import Composer

from parc_lib.errors import InputError
from parc_lib.storage.limits import MAX_NESTING, MAX_YAML_VALUES
from parc_lib.storage.text import read_text

YAML_SUFFIXES = (".yaml", ".yml")

_TAG = "tag:yaml.org,2002:"
_PLAIN_WHOLE_NUMBER = re.compile(r"[-+]?(0|[1-9][0-9]*)")
_TOO_MANY = f"It has more than the limit of {MAX_YAML_VALUES:,} lines or values"
_TABS = "YAML is indented with spaces, not tabs."
_ESCAPES = "In double quotes \\ starts an escape, so write a path with / or in single quotes."


class _Careful(Composer):
    """Python's composer, over either parser: libyaml's own overflows the stack on deep nesting."""

    def __init__(self) -> None:
        Composer.__init__(self)
        self._depth = self._values = self._deepest = 0
        self._anchored: dict[str, tuple[int, int]] = {}  # each anchor's values and levels

    def compose_node(self: Any, parent: Any, index: Any) -> Any:
        event, values_before, deepest_before = self.peek_event(), self._values, self._deepest
        is_alias, values, levels = isinstance(event, yaml.AliasEvent), 1, 1
        if is_alias and event.anchor in self.anchors:
            if event.anchor not in self._anchored:
                raise InputError(f"The alias *{event.anchor:.40} contains itself.")
            values, levels = self._anchored[event.anchor]
        self._values, self._deepest = self._values + values, self._depth + levels
        if self._values > MAX_YAML_VALUES:
            raise InputError(f"{_TOO_MANY}, with its aliases spelled out.")
        if self._deepest > MAX_NESTING:
            raise InputError(f"It is nested deeper than the limit of {MAX_NESTING} levels.")
        self._depth += 1
        node = Composer.compose_node(self, parent, index)
        self._depth -= 1
        if event.anchor and not is_alias:
            self._anchored[event.anchor] = self._values - values_before, self._deepest - self._depth
        self._deepest = max(self._deepest, deepest_before)
        return node

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        """PyYAML lets the last of two equal keys win, which hides an edit made to the first."""
        node = super().compose_mapping_node(anchor)
        seen: dict[str, yaml.Node] = {}
        for key, value in node.value:
            # Saying the same twice is harmless.
            if isinstance(key, yaml.ScalarNode) and (
                seen.setdefault(key.value, value).value != value.value
            ):
                line = key.start_mark.line + 1
                raise InputError(f"'{key.value:.60}' appears twice (line {line}).")
        return node

    def resolve(self, kind: Any, text: str, implicit: Any) -> str:
        """YAML 1.1 takes 010 for 8, 1:30 for 90 and 2025_01 for 202501. Such text stays text."""
        tag = super().resolve(kind, text, implicit)  # type: ignore[misc]
        name = tag.removeprefix(_TAG)
        is_misread = (
            name in ("timestamp", "value")
            or (name == "int" and not _PLAIN_WHOLE_NUMBER.fullmatch(text))
            or (name == "float" and ":" in text)
        )
        return f"{_TAG}str" if is_misread else tag


def _loader(base: Any) -> Any:
    class Loader(_Careful, base):
        def __init__(self, text: str) -> None:
            base.__init__(self, text)
            _Careful.__init__(self)

    return Loader


_PURE = _loader(yaml.SafeLoader)
_QUICK = _loader(getattr(yaml, "CSafeLoader", yaml.SafeLoader))


def parse_yaml(text: str) -> Any:
    """An error gives the cause alone, for the caller to say where the text is from."""
    text = text.replace("\N{NO-BREAK SPACE}", " ")  # as pasted from a web page
    if text.count("\n") + text.count(",") > MAX_YAML_VALUES:
        raise InputError(f"{_TOO_MANY}.")
    try:
        # libyaml refuses the escapes that stand for a file name which is not UTF-8.
        return yaml.load(text, _PURE if "\\uDC" in text else _QUICK)
    except InputError:
        raise
    except yaml.YAMLError as error:
        raise InputError(_cause(error, text)) from error
    except (ValueError, LookupError, AttributeError, ArithmeticError) as error:
        raise InputError(f"It has a value that does not fit its type ({error!s:.80}).") from error


def _cause(error: yaml.YAMLError, text: str) -> str:
    if not isinstance(error, yaml.MarkedYAMLError) or error.problem_mark is None:
        return f"{str(error).splitlines()[0].capitalize()}."
    number = error.problem_mark.line
    line = "".join(text.splitlines()[number : number + 1])
    problem = ": ".join(part[:100] for part in (error.context, error.problem) if part)
    is_escape = "\\" in line and "quoted" in problem
    hint = _TABS if line.lstrip(" ").startswith("\t") else _ESCAPES * is_escape
    return f"At line {number + 1}, {line[:60]!r}, {problem}. {hint}".rstrip()


def line_of(path: str | Path, place: Sequence[str | int]) -> int:
    """From 1: of the value under these keys and indices in a valid file, or of what holds it."""
    node, line = yaml.compose(read_text(path).replace("\N{NO-BREAK SPACE}", " "), _QUICK), 0
    for step in place:
        if isinstance(node, yaml.MappingNode):
            pairs = [(key, value) for key, value in node.value if key.value == step]
        else:
            items = node.value if isinstance(node, yaml.SequenceNode) else []
            pairs = [(item, item) for number, item in enumerate(items) if number == step]
        if not pairs:
            break
        line, node = pairs[0][0].start_mark.line, pairs[0][1]
    return line + 1


def read_yaml(path: str | Path) -> dict[str, Any]:
    """The top-level mapping of a YAML file."""
    text = read_text(path)
    try:
        values = parse_yaml(text)
    except InputError as error:
        raise InputError(f"{path} is not valid YAML. {error}") from error
    if not isinstance(values, dict):
        raise InputError(f"{path} should hold 'key: value' lines, but holds none.")
    return values
