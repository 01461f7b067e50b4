"""Settings declared once, as dataclass fields with a description and their allowed values.

ROS parameters, command-line options, recipes and the reference docs all follow from these fields.
"""

import dataclasses
import difflib
from collections.abc import Mapping
from typing import Any, TypeVar

from crack_seg_ros.support.errors import CrackSegError

Value = TypeVar("Value", bool, int, float, str)
AnySettings = TypeVar("AnySettings", bound="Settings")


@dataclasses.dataclass(frozen=True)
class Spec:
    """What is known about one setting."""

    default: Any
    description: str
    limits: tuple[float, float] | None
    choices: tuple[str, ...]
    live: bool

    def checked(self, name: str, value: object) -> Any:
        """Return `value` in the setting's own type, or raise an error that says what fits."""
        kind = type(self.default)
        try:
            converted = _convert(value, kind)
        except (TypeError, ValueError, OverflowError):
            expected = {bool: "true or false", int: "a whole number", float: "a number"}
            raise CrackSegError(
                f"{name} must be {expected.get(kind, 'text')}, not {value!r}"
            ) from None
        if self.limits and not self.limits[0] <= converted <= self.limits[1]:
            raise CrackSegError(f"{name} must be from {self.allowed}, not {value}")
        if self.choices and converted not in self.choices:
            raise CrackSegError(f"{name} must be one of {self.allowed}, not {value!r}")
        return converted

    @property
    def allowed(self) -> str:
        """The range or the choices, in words."""
        return " to ".join(map(str, self.limits)) if self.limits else ", ".join(self.choices)


def _convert(value: object, kind: type) -> Any:
    # YAML types by spelling: `5` may be meant as a float, `20270102` as a name, `1e-3` is text.
    if not isinstance(value, int | float | str) or isinstance(value, bool) != (kind is bool):
        raise TypeError
    if kind is int:
        if isinstance(value, int):
            return value
        if not float(value).is_integer():
            raise ValueError
        return int(float(value))
    return kind(value)


def setting(
    default: Value,
    description: str,
    limits: tuple[float, float] | None = None,
    *,
    choices: tuple[str, ...] = (),
    live: bool = False,
) -> Value:
    """Declare a field of a `Settings` dataclass. A `live` one may change in a running node."""
    spec = Spec(default, description, limits, choices, live)
    return dataclasses.field(default=default, metadata={"spec": spec})


@dataclasses.dataclass(frozen=True)
class Settings:
    """Base of frozen dataclasses that check their `setting` fields when built."""

    def __post_init__(self) -> None:
        for name, spec in self.specs().items():
            object.__setattr__(self, name, spec.checked(name, getattr(self, name)))

    @classmethod
    def specs(cls) -> dict[str, Spec]:
        """Return the declared settings by name."""
        return {f.name: f.metadata["spec"] for f in dataclasses.fields(cls) if f.metadata}

    @classmethod
    def from_mapping(cls: type[AnySettings], values: Mapping[str, Any]) -> AnySettings:
        """Build from user-written keys, naming any that is unknown."""
        known = [field.name for field in dataclasses.fields(cls)]
        for name in values:
            if name not in known:
                close = difflib.get_close_matches(str(name), known) or known
                raise CrackSegError(f"unknown setting {name!r}; did you mean {', '.join(close)}?")
        return cls(**values)
