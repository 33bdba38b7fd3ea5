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


def update_config(config: dict[str, Any], changes: Mapping[str, Any]) -> None:
    """Merge nested settings into `config` as Snakemake does. `study` must do without Snakemake."""
    for key, value in changes.items():
        if isinstance(value, Mapping) and isinstance(config.get(key), dict):
            update_config(config[key], value)
        else:
            config[key] = dict(value) if isinstance(value, Mapping) else value


def resolve_config(
    settings: Mapping[str, Any], project: Path, files: Sequence[Path] = ()
) -> dict[str, Any]:
    """Return the whole, valid config, given the user's `settings`.

    `files` are the config files that those came from. YAML has by now turned a name such as `no`
    or `2024_01` into another type, so the files are read again to see how it was written.
    """
    config = load_defaults(project)
    if settings.get("activations"):
        config["models"] = []  # whoever brings states has run their model already
    as_written: dict[str, Any] = {}
    for file in files:
        update_config(as_written, _nest_dotted_keys(_read_yaml(Path(file), yaml.BaseLoader) or {}))
    settings = _nest_dotted_keys(settings)
    if str(settings.get("synthetic")).lower() in ("true", "yes"):
        del settings["synthetic"]  # it stands for the default settings
    update_config(config, settings)
    schema = load_schema(project)
    config = _coerce(config, as_written, schema, key="")
    error = next(jsonschema.Draft202012Validator(schema).iter_errors(config), None)
    if error:
        key = ".".join(part for part in error.absolute_path if isinstance(part, str))
        raise _refusal(key, error.instance, error.schema)
    if "clean" not in config["walk"]["conditions"]:
        raise InputError("config key `walk.conditions`: it must list `clean`")
    return config


def _nest_dotted_keys(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Turn `walk.length: 9` into `walk: {length: 9}`. If both are given, the nested one wins."""
    nested: dict[str, Any] = {}
    dotted_first = sorted(settings, key=lambda key: "." not in str(key))
    for key in dotted_first:
        outer, dot, inner = str(key).partition(".")
        value = {inner: settings[key]} if dot else settings[key]
        if isinstance(value, Mapping):
            value = _nest_dotted_keys(value)
        update_config(nested, {outer: value})
    return nested


def _types(schema: Schema) -> list[str]:
    kind = schema.get("type", [])
    return [kind] if isinstance(kind, str) else kind


def _coerce(value: Any, as_written: Any, schema: Schema, key: str) -> Any:
    """Give a value the schema's type where that is safe. The validator refuses what remains."""
    types = _types(schema)
    if "object" in types and isinstance(value, Mapping):
        as_written = as_written if isinstance(as_written, Mapping) else {}
        return _coerce_mapping(value, as_written, schema, key)
    if types == ["array"] and not isinstance(value, list):
        value, as_written = _as_list(value), [as_written]
    if "array" in types and isinstance(value, list):
        if not (isinstance(as_written, list) and len(as_written) == len(value)):
            as_written = [None] * len(value)
        pairs = zip(value, as_written, strict=True)
        return [_coerce(item, written, schema.get("items", {}), key) for item, written in pairs]
    if types == ["string"] and not isinstance(value, str | list | Mapping):
        if isinstance(as_written, str) and (not as_written or yaml.safe_load(as_written) == value):
            return as_written
        raise InputError(
            f"config key `{key}`: the name was read as the value {value}; to keep it as typed, "
            f"write it as a list ({key}='[NAME]'), as a path (./NAME) or in a config file"
        )
    if "boolean" in types and isinstance(value, str):
        return {"true": True, "yes": True, "false": False, "no": False}.get(value.lower(), value)
    if ("integer" in types or "number" in types) and isinstance(value, str | float | int):
        return _as_number(value, schema, key)
    return value


def _coerce_mapping(
    settings: Mapping[str, Any], as_written: Mapping[str, Any], schema: Schema, parent: str
) -> dict[str, Any]:
    known = schema["properties"]
    prefix = f"{parent}." if parent else ""
    for name in settings:
        if name not in known:
            raise InputError(f"unknown config key `{prefix}{name}`: {_hint(name, known, prefix)}")
    return {
        name: _coerce(value, as_written.get(name), known[name], prefix + name)
        for name, value in settings.items()
    }


def _hint(name: object, known: Schema, prefix: str) -> str:
    """Suggest the key that was meant: a similar one, or the same one a level further down."""
    nested = [f"{outer}.{inner}" for outer in known for inner in known[outer].get("properties", {})]
    suggestions = (
        difflib.get_close_matches(str(name), list(known), n=1, cutoff=0.8)
        or [path for path in nested if path.endswith(f".{name}")]
        or difflib.get_close_matches(str(name), [*known, *nested], n=1)
    )
    if suggestions:
        return f"did you mean `{prefix}{suggestions[0]}`?"
    return f"the keys here are {', '.join(known)}"


def _as_list(value: Any) -> list[Any]:
    """Read one value, or `a,b`, as a list. A file's name may itself hold a comma."""
    if value is None or value == "":
        return []
    if isinstance(value, str) and "," in value and not Path(value).exists():
        return [part.strip() for part in value.split(",")]
    return [value]


def _as_number(value: str | float, schema: Schema, key: str) -> Any:
    """Give each key one type of number, so that 1, 1.0 and "1" lead to the same cache entries."""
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
