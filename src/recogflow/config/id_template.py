"""Parse and fill a ``participant_id`` template, which is never evaluated."""

import re
from collections.abc import Mapping

_FIELD = re.compile(r"\{([^{}]+)\}")


def list_template_names(template: str) -> list[str]:
    """Return the distinct names in curly brackets, in order.

    >>> list_template_names("{site}_{Subject ID}")
    ['site', 'Subject ID']
    """
    return list(dict.fromkeys(_FIELD.findall(template)))


def fill_template(template: str, values: Mapping[str, str]) -> str:
    """Replace each name by its value. A name that ``values`` lacks stays in its brackets."""
    return _FIELD.sub(lambda match: values.get(match[1], match[0]), template)


def validate_template(template: str) -> str:
    """Return ``template``, or raise a ValueError if it has no name or an unmatched bracket."""
    if not _FIELD.search(template) or re.search("[{}]", _FIELD.sub("", template)):
        raise ValueError('give names in curly brackets, as in "{condition}_{participant}".')
    return template
