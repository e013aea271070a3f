"""The base class of config sections, the shared field types, and validation messages."""

import difflib
import re
from collections import Counter
from collections.abc import Callable, Iterable
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    WrapValidator,
    model_serializer,
    model_validator,
)
from pydantic_core import ErrorDetails, InitErrorDetails, PydanticCustomError

from recogflow.errors import InputError


class ConfigModel(BaseModel):
    """A mapping in the config. Unknown keys are errors, and no value is coerced to another type."""

    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False, defer_build=True)

    @classmethod
    def parse_keys(cls, keys: Any) -> Self:
        """Validate ``keys``, or raise an `InputError` that lists every problem."""
        try:
            return cls.model_validate(keys)
        except ValidationError as error:
            problems = [f"{_format_location(e['loc'])}: {e['msg']}" for e in error.errors()]
            raise create_config_error(problems) from None

    def dump_keys(self, section: type[ConfigModel] | None = None) -> dict[str, Any]:
        """Return plain data for `parse_keys`, limited to the keys of the base class ``section``."""
        return self.model_dump(mode="json", include=set((section or type(self)).model_fields))

    @model_validator(mode="wrap")
    @classmethod
    def _validate_keys(cls, keys: Any, validate: Callable[[Any], Self]) -> Self:
        try:
            return validate(keys)
        except ValidationError as error:
            details = [cls._reword_error(detail) for detail in error.errors()]
            raise ValidationError.from_exception_data(cls.__name__, details) from None

    @model_serializer(mode="wrap")
    def _omit_absent_keys(self, serialize: Callable[[Self], dict[str, Any]]) -> Any:
        """An explicit null can mean something else than an absent key, so both round-trip."""
        keys = serialize(self).items()
        return {k: v for k, v in keys if v is not None or k in self.model_fields_set}

    @classmethod
    def _reword_error(cls, error: ErrorDetails) -> InitErrorDetails:
        location, message = error["loc"], error["msg"]
        match error["type"]:
            case "extra_forbidden" | "invalid_key":
                location, key, known = location[:-1], location[-1], list(cls.model_fields)
                close = difflib.get_close_matches(str(key), known, n=1)
                fix = (
                    f"did you mean '{close[0]}'?" if close else f"the keys are {', '.join(known)}."
                )
                message = f"unknown key '{key}'; {fix}"
            case "missing":
                location, message = location[:-1], f"the key '{location[-1]}' is required."
            case "model_type":
                message = f"expected a mapping of keys, not {error['input']!r}."
            case "value_error":
                message = message.removeprefix("Value error, ")
            case error_type if error_type != "reworded":
                message = f"{error['input']!r} is not valid. {message}."
        reworded = PydanticCustomError("reworded", "{message}", {"message": message})
        return InitErrorDetails(type=reworded, loc=location, input=error["input"])


def create_config_error(problems: Iterable[str]) -> InputError:
    """Create the error that lists a config's problems."""
    return InputError("The config has problems:", *(f"  {problem}" for problem in problems))


def define_key(description: str, default: Any = ..., **constraints: Any) -> Any:
    """Declare a documented key. The default is validated, so ``{}`` gives a section's defaults."""
    validate = default is not None
    return Field(default, description=description, validate_default=validate, **constraints)


def replace_message(message: str) -> WrapValidator:
    """Create a validator that reports ``message`` for any error in the annotated type."""

    def validate_value(value: Any, validate: Callable[[Any], Any]) -> Any:
        try:
            return validate(value)
        except ValidationError:
            raise ValueError(message) from None

    return WrapValidator(validate_value)


def reject_duplicates[T](values: list[T]) -> list[T]:
    """Return ``values``, or raise a ValueError that names the first repeated one."""
    if repeated := [value for value, count in Counter(values).items() if count > 1]:
        raise ValueError(f"{repeated[0]!r} is listed more than once; keep one.")
    return values


def _format_location(location: Iterable[int | str]) -> str:
    parts = (f"[{part}]" if isinstance(part, int) else f".{part}" for part in location)
    return "".join(parts).removeprefix(".").removesuffix(".[key]") or "top level"


type Name = Annotated[
    str,
    Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]*$"),
    replace_message('a name is text made of letters, digits, "_" and "-".'),
]
type Text = Annotated[str, Field(min_length=1)]
# YAML reads a mapping key such as 1 as a number.
type MappingKey = Annotated[str, BeforeValidator(str)]
type Label = Annotated[str | int, replace_message('put the label in quotes, as in "no" or "1.5".')]
type UniqueList[T] = Annotated[
    list[T], Field(json_schema_extra={"uniqueItems": True}), AfterValidator(reject_duplicates)
]


def _check_encoding(name: str) -> str:
    try:
        "a".encode(name)
    except LookupError:
        raise ValueError("give a code page such as cp932, gbk, cp1251 or mac_roman.") from None
    return name


class TextFileConfig(ConfigModel):
    """The key of every section that reads a user's text files."""

    encoding: Annotated[str, AfterValidator(_check_encoding)] | None = define_key(
        "The code page of files that are not Unicode, such as cp932, if not Windows-1252.", None
    )

    def list_non_ascii_words(self, *keys: str) -> list[str]:
        """List the words with letters outside ASCII in the values of ``keys``."""
        text = self.model_dump_json(include=set(keys), exclude_unset=True)
        return [word for word in re.findall(r"\w+", text) if not word.isascii()]


class StudyConfig(TextFileConfig):
    """The keys that every kind of study has."""

    name: Name = define_key("Its directory under the results: letters, digits, `_` and `-`.")
    source: Literal["real", "reconstructed", "simulated"] = define_key(
        "Where the data come from. Every table and figure repeats it.", "real"
    )
