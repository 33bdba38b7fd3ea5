"""Merge the user's settings over the defaults, give them the schema's types, and validate."""

import difflib
import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import jsonschema
import yaml

from attention_spectra.core.errors import InputError

Schema = dict[str, Any]
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_TYPE_NAMES = {
    "integer": "a whole number",
    "number": "a number",
    "boolean": "true or false",
    "string": "text",
    "array": "a list",
    "object": "a mapping of settings",
}


def _read_yaml(path: Path, loader: Any = _LOADER) -> Any:
    return yaml.load(path.read_text(encoding="utf-8-sig"), Loader=loader)


def load_defaults(project: Path) -> dict[str, Any]:
    return _read_yaml(project / "config" / "config.yaml")


def load_schema(project: Path) -> Schema:
    folder = project / "workflow" / "schemas"
    schema: Schema = _read_yaml(folder / "config.schema.yaml")
    for key, entry in schema["properties"].items():
        if "$ref" in entry:
            schema["properties"][key] = _read_yaml(folder / entry["$ref"])
    return schema


def update_config(config: dict[str, Any], given: Mapping[str, Any]) -> None:
    """Snakemake's merge, which `study` must do without."""
    for key, value in given.items():
        if isinstance(value, Mapping) and isinstance(config.get(key), dict):
            update_config(config[key], value)
        else:
            config[key] = dict(value) if isinstance(value, Mapping) else value


def resolve_config(
    given: Mapping[str, Any], project: Path, files: Sequence[Path] = ()
) -> dict[str, Any]:
    """The whole config. `files` are the config files that `given` came from: YAML has turned
    words such as `no` into other types by then, and the files say how they were spelt."""
    defaults = load_defaults(project)
    if given.get("activations"):
        defaults["models"] = []  # whoever brings states has run their model already
    spelt: dict[str, Any] = {}
    for file in files:
        update_config(spelt, _undotted(_read_yaml(Path(file), yaml.BaseLoader) or {}))
    given = _undotted(given)
    if str(given.get("synthetic")).lower() in ("true", "yes"):
        del given["synthetic"]
    update_config(defaults, given)
    schema = load_schema(project)
    config: dict[str, Any] = _coerce(defaults, spelt, schema, "")
    for error in jsonschema.Draft202012Validator(schema).iter_errors(config):
        key = ".".join(part for part in error.absolute_path if isinstance(part, str))
        raise _refusal(key, error.instance, error.schema)
    return config


def _undotted(settings: Mapping[str, Any]) -> dict[str, Any]:
    """A file, too, may spell a key `walk.length`. A nested spelling wins, as --config's is one."""
    nested: dict[str, Any] = {}
    for key, value in sorted(settings.items(), key=lambda pair: "." not in str(pair[0])):
        outer, dot, inner = str(key).partition(".")
        own = {inner: value} if dot else value
        update_config(nested, {outer: _undotted(own) if isinstance(own, Mapping) else own})
    return nested


def _types(schema: Schema) -> list[str]:
    kind = schema.get("type", [])
    return [kind] if isinstance(kind, str) else kind


def _coerce(value: Any, spelt: Any, schema: Schema, key: str) -> Any:
    types = _types(schema)
    if "object" in types and isinstance(value, Mapping):
        return _coerce_mapping(value, spelt if isinstance(spelt, Mapping) else {}, schema, key)
    if types == ["array"] and not isinstance(value, list):
        value, spelt = _as_list(value), [spelt]
    if "array" in types and isinstance(value, list):
        spellings = spelt if isinstance(spelt, list) and len(spelt) == len(value) else None
        return [
            _coerce(item, spellings and spellings[index], schema.get("items", {}), key)
            for index, item in enumerate(value)
        ]
    if types == ["string"] and not isinstance(value, str | list | Mapping):
        if isinstance(spelt, str) and (not spelt or yaml.safe_load(spelt) == value):
            return spelt
        raise InputError(
            f"config key `{key}`: the name was read as the value {value}; to keep it as typed, "
            f"write it as a list ({key}='[NAME]'), as a path (./NAME) or in a config file"
        )
    if "boolean" in types and isinstance(value, str):
        return {"true": True, "yes": True, "false": False, "no": False}.get(value.lower(), value)
    if {"integer", "number"} & {*types} and isinstance(value, str | float | int):
        return _as_number(value, schema, key)
    return value


def _coerce_mapping(
    value: Mapping[str, Any], spelt: Mapping[str, Any], schema: Schema, parent: str
) -> dict[str, Any]:
    known, prefix = schema["properties"], f"{parent}." if parent else ""
    for name in value:
        if name not in known:
            raise InputError(f"unknown config key `{prefix}{name}`: {_hint(name, known, prefix)}")
    return {k: _coerce(v, spelt.get(k), known[k], prefix + k) for k, v in value.items()}


def _hint(name: object, known: Schema, prefix: str) -> str:
    nested = [f"{k}.{inner}" for k, entry in known.items() for inner in entry.get("properties", {})]
    same = [path for path in nested if path.endswith(f".{name}")]
    close = (
        difflib.get_close_matches(str(name), list(known), n=1, cutoff=0.8)
        or same
        or difflib.get_close_matches(str(name), [*known, *nested], n=1)
    )
    if close:
        return f"did you mean `{prefix}{close[0]}`?"
    return f"the keys here are {', '.join(known)}"


def _as_list(value: Any) -> list[Any]:
    if value is None or value == "":
        return []
    if isinstance(value, str) and "," in value and not Path(value).exists():
        return [part.strip() for part in value.split(",")]
    return [value]


def _as_number(value: str | float, schema: Schema, key: str) -> Any:
    """One type per key, so that 1, 1.0 and "1" give one cache key."""
    if isinstance(value, bool) or (isinstance(value, int) and "number" not in _types(schema)):
        return value
    try:
        number = float(value)
    except ValueError:
        return value
    if not math.isfinite(number):
        raise _refusal(key, value, schema)
    return int(number) if "integer" in _types(schema) and number.is_integer() else number


def _refusal(key: str, value: Any, schema: Schema) -> InputError:
    bounds = {
        "minimum": "at least {}",
        "exclusiveMinimum": "above {}",
        "maximum": "at most {}",
        "exclusiveMaximum": "below {}",
        "minItems": "of length {} or more",
        "maxItems": "of length {} or less",
    }
    limits = [text.format(schema[name]) for name, text in bounds.items() if name in schema]
    if "enum" in schema:
        wanted = "one of " + ", ".join(map(str, schema["enum"]))
    elif _types(schema) == ["integer", "string"]:
        wanted = ", ".join([f"{schema['pattern'].strip('^$')} or a whole number", *limits])
    elif "pattern" in schema:
        wanted = schema["description"].rstrip(".")
    else:
        wanted = ", ".join([" or ".join(_TYPE_NAMES.get(t, t) for t in _types(schema)), *limits])
    return InputError(f"config key `{key}`: {value!r} is not allowed; give {wanted}")
