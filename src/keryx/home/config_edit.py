"""Changing config.yaml and .env while keeping everything else in them as it was."""

import io
import re
from collections.abc import Mapping
from typing import Any

from keryx.core.errors import KeryxError
from keryx.core.notice import ignore
from keryx.home.config import parse_config
from keryx.home.files import Document, locked, read_document
from keryx.home.history import History
from keryx.home.paths import Home
from keryx.home.yaml_text import YamlError, parse_yaml

Key = str | tuple[str, ...]  # dotted, or a tuple where a name holds a dot
UNSET: Any = object()  # as a value, removes the key


def set_config(home: Home, values: Mapping[Key, Any], why: str = "") -> None:
    names = ", ".join(key if isinstance(key, str) else ".".join(key) for key in values)
    with locked(home.own / "config.lock"):
        data = config_with(read_document(home.config), values)
        mode = {} if home.config.exists() else {home.config: 0o600}
        History(home).apply({home.config: data}, why or f"config: set {names}", mode)


def set_env(home: Home, values: Mapping[str, str]) -> None:
    with locked(home.own / "config.lock"):
        data = env_with(read_document(home.env), values)
        History(home).apply({home.env: data}, f".env: set {', '.join(values)}", {home.env: 0o600})


def config_with(document: Document, values: Mapping[Key, Any]) -> bytes:
    """The bytes of config.yaml with these keys set. Raises if the file does not parse."""
    import ruamel.yaml

    document.check_writable()
    original = document.text
    has_keys = bool(parse_config(original, document.path, ignore))
    yaml = ruamel.yaml.YAML()
    yaml.preserve_quotes, yaml.width = True, 1 << 20
    yaml.indent(mapping=2, sequence=4, offset=2)

    def dump(tree: Any) -> str:
        yaml.dump(tree, stream := io.StringIO())
        return stream.getvalue()

    try:
        if has_keys:
            _match_indent(yaml, original)
        tree = yaml.load(original) if has_keys else {}
        plain = dump(tree)
        for key, value in values.items():
            _assign(tree, key.split(".") if isinstance(key, str) else list(key), _quoted(value, document))
        edited = dump(tree)
    except ruamel.yaml.error.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        raise YamlError(
            "a key is repeated or cannot be kept", document.path, mark and mark.line + 1
        ) from None
    if not has_keys:  # nothing but comments, which ruamel would drop
        comments = "".join(line + "\n" for line in original.splitlines() if line.strip() != "{}")
        return document.encode(comments + edited)
    patched = _carry_over(original, plain, edited)
    return document.encode(patched if _same_data(patched, edited, document) else edited)


def env_with(document: Document, values: Mapping[str, str]) -> bytes:
    from dotenv.parser import parse_stream

    for name in values:
        if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
            raise KeryxError(f"{name!r} is not a valid variable name.")
    text = ""
    missing = dict(values)
    for binding in parse_stream(io.StringIO(document.text)):
        source = binding.original.string
        if binding.key and binding.key in values:
            comment = re.search(r"[ \t]+#[^'\"\n]*$", source.rstrip("\n"))
            opening = re.split(rf"{binding.key}['\"]?\s*(?:=|$)", source)[0].rstrip("'\"")
            source = (
                f"{opening}{_assignment(binding.key, values[binding.key])}{comment[0] if comment else ''}\n"
            )
            missing.pop(binding.key, None)
        text += source
    text += "\n" if text and not text.endswith("\n") else ""
    return document.encode(text + "".join(_assignment(*item) + "\n" for item in missing.items()))


def _assignment(name: str, value: str) -> str:
    if re.fullmatch(r"[\w.,:/@+=-]*", value):
        return f"{name}={value}"
    return name + "='" + value.replace("\\", "\\\\").replace("'", "\\'") + "'"


def _match_indent(yaml: Any, text: str) -> None:
    nested = re.search(r"(?m)^[\w-]+:[^\n]*\n(?:\s*#.*\n|\s*\n)*( +)[\w'\"]", text)
    listed = re.search(r"(?m)^( *)[\w-]+: *(?:#.*)?\n(?:\s*#.*\n)*( *)- ", text)
    offset = max(len(listed[2]) - len(listed[1]), 0) if listed else 2
    yaml.indent(mapping=len(nested[1]) if nested else 2, sequence=offset + 2, offset=offset)


def _carry_over(original: str, plain: str, edited: str) -> str:
    """Apply only the edit to the original, not the tidying that a YAML round trip also does."""
    from difflib import SequenceMatcher

    ours, base, new = (text.splitlines() for text in (original, plain, edited))
    place = {len(base): len(ours)}
    for _, start, end, our_start, our_end in SequenceMatcher(None, base, ours, autojunk=False).get_opcodes():
        place |= {at: min(our_start + at - start, our_end) for at in range(start, end)}
    for tag, start, end, new_start, new_end in SequenceMatcher(None, base, new, False).get_opcodes()[::-1]:
        if tag != "equal":
            stop = place[end - 1] + 1 if end > start else place[start]
            ours[place[start] : stop] = new[new_start:new_end]
    return "\n".join(ours) + "\n"


def _same_data(one: str, other: str, document: Document) -> bool:
    try:
        return bool(parse_yaml(one, document.path) == parse_yaml(other, document.path))
    except YamlError:
        return False


def _quoted(value: Any, document: Document) -> Any:
    """Quote strings that YAML 1.1 readers, Hermes and Keryx among them, would take for something else."""
    from ruamel.yaml.scalarstring import DoubleQuotedScalarString

    if isinstance(value, dict):
        return {_quoted(key, document): _quoted(item, document) for key, item in value.items()}
    if isinstance(value, list):
        return [_quoted(item, document) for item in value]
    if not isinstance(value, str):
        return value
    try:
        return value if parse_yaml(value, document.path) == value else DoubleQuotedScalarString(value)
    except YamlError:
        return DoubleQuotedScalarString(value)


def _assign(tree: Any, names: list[str], value: Any) -> None:
    if names[0] == "model" and names[1:] and isinstance(tree.get("model"), str):
        tree["model"] = {"default": tree["model"]}  # the short spelling of the same thing
    node = tree
    for depth, name in enumerate(names):
        key: str | int = name
        if isinstance(node, list) and name.isdecimal() and int(name) < len(node):
            key = int(name)
        elif not isinstance(node, dict) or not name:
            raise KeryxError(f"`{'.'.join(names[:depth])}` has no key {name!r} to set. Nothing was written.")
        current = node[key] if isinstance(key, int) else node.get(key)
        if value is UNSET and current is None:
            return
        if depth < len(names) - 1:
            if current is None:
                node[key] = {}
            node = node[key]
        elif value is UNSET:
            del node[key]
        elif name == "model" and depth == 0 and isinstance(current, dict) and isinstance(value, str):
            current["default"] = value
        elif current and isinstance(current, dict) and not isinstance(value, dict):
            raise KeryxError(f"`{'.'.join(names)}` is a section. Set one of its keys. Nothing was written.")
        else:
            node[key] = value
