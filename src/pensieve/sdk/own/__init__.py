# Generated from the service's schemas. Do not edit it.
# ruff: noqa
# fmt: off
# mypy: no-warn-return-any

from . import files as Files
from . import tables as Tables

__all__: list[str] = ['Files', 'Tables']
