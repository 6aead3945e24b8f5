"""String length limits of a reply, which are applied after generation and never sent to the server.

vLLM's grammar backend, xgrammar, allows no quote, backslash or newline in a string with `maxLength` or `minLength`.
"""

import json
from collections.abc import Mapping
from functools import reduce
from operator import getitem
from typing import Any

from pydantic import BaseModel, ValidationError

_LENGTH_KEYWORDS = ("maxLength", "minLength")


def remove_length_limits(schema: Any) -> Any:
    """Return a copy of the JSON schema without `maxLength` and `minLength`. A property with such a name is kept."""
    if isinstance(schema, Mapping):
        return {
            key: remove_length_limits(value)
            for key, value in schema.items()
            if not (key in _LENGTH_KEYWORDS and isinstance(value, int))
        }
    return [remove_length_limits(item) for item in schema] if isinstance(schema, list) else schema


def validate_with_truncation[Model: BaseModel](model: type[Model], json_text: str) -> Model:
    """Validate `json_text`, truncating each string to its field's `max_length`. Raise any other `ValidationError`."""
    try:
        return model.model_validate_json(json_text)
    except ValidationError as error:
        length_errors = [detail for detail in error.errors() if detail["type"] == "string_too_long"]
        if not length_errors:
            raise
        document = json.loads(json_text)
        for detail in length_errors:
            try:
                *parent_path, key = detail["loc"]
                reduce(getitem, parent_path, document)[key] = detail["input"][: detail["ctx"]["max_length"]]
            except LookupError, TypeError, ValueError:  # the location of a union member is not a path in the document
                raise error from None
    return model.model_validate_json(json.dumps(document))
