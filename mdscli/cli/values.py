"""Convert typed values for typer, whose own way imports pydantic: a fifth of a small job's time."""

from typing import Any

import typer


class _Converter:
    """Takes the place of a parameter's `RuntimeParam`. The option classes check the limits."""

    def coerce(self, value: Any, param: Any, ctx: Any) -> Any:
        kind = param.type_descriptor
        if value is None:
            return None
        if kind.is_variadic:
            return [kind.item_type(each) for each in value]
        try:
            if kind.choices:
                return kind.choices[kind.choices.index(value.lower().replace("_", "-"))]
            return kind.item_type(value)
        except ValueError:
            number = "a whole number" if kind.item_type is int else "a number"
            wanted = f"one of {', '.join(kind.choices)}" if kind.choices else number
            raise typer.BadParameter(f"{value!r} is not {wanted}.", ctx, param) from None


def plainly_converted(parameters: list[Any]) -> list[Any]:
    for parameter in parameters:
        parameter.get_runtime_param = _Converter
    return parameters
