"""What the parameters of all jobs share: which of their fields are part of a job's key."""

from dataclasses import asdict, dataclass, field, fields
from typing import Any

# Marks a field that cannot change the job's result, so that its key leaves the field out. The path
# of an input file is one: the key covers the file's content instead.
UNKEYED = {"keyed": False}


@dataclass(frozen=True)
class Params:
    """The base of every job's parameters. A job that has none uses it as it is."""

    def keyed(self) -> dict[str, Any]:
        """The values that enter the job's key."""
        values = asdict(self)
        names = [each.name for each in fields(self) if each.metadata.get("keyed", True)]
        return {name: values[name] for name in names}

    def user_files(self) -> list[str]:
        """The user's files that the job reads. Their content enters its key."""
        return []


@dataclass(frozen=True)
class FileParams(Params):
    """The parameters of a job that reads one file of the user's."""

    file: str = field(metadata=UNKEYED)

    def user_files(self) -> list[str]:
        return [self.file]
