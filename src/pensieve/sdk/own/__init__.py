# Generated from the service's schemas. Do not edit it.
# ruff: noqa
# fmt: off
# mypy: no-warn-return-any

from . import files as Files

__all__: list[str] = ['Files']
