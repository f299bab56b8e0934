"""What an import or an export is told, and what an import reports."""

from typing import Annotated, Any, Literal

from pydantic import ConfigDict, Field

from pensieve.core.errors import InvalidRequestError
from pensieve.workspace.services import Wire
from pensieve.workspace.tables.shapes import FieldType, Selection, Table, TableField

Short = Annotated[str, Field(max_length=300)]


class ExportParams(Selection):
    # A route's body. Built late, it would miss FastAPI's filter of a needless warning.
    model_config = ConfigDict(defer_build=False)

    format: Literal["csv", "xlsx"] = "csv"


class ImportOptions(Wire):
    """What is left out is worked out from the file."""

    table: Short | None = None
    """The id or name of a table to add to. Without it, the file becomes a new table."""
    name: Short = "Imported table"
    """Of the new table."""
    preview: bool = False
    """Read the whole file and report on it, but store nothing."""
    sheet: Short | None = None
    separator: Short | None = None
    """One character, or `tab`."""
    encoding: Short | None = None
    header_row: Annotated[int, Field(ge=0)] | None = None
    """The line that has the headings, from 1. With 0 there is none."""
    decimal: Literal["point", "comma"] | None = None
    date_order: Literal["dmy", "mdy"] | None = None
    timezone: Short | None = None
    """Of times that have no offset: `UTC`, `Europe/Paris` or `+02:00`."""
    type: list[Short] = Field(default_factory=list)
    """`HEADING=TYPE` for a column of a new table, or `HEADING=skip` to leave any column out."""
    progress: bool = False
    """Answer with a line of JSON at a time: `{progress}`, and at last `{result}` or `{error}`."""


class Question(Wire):
    option: str
    message: str
    choices: list[str]
    advice: str
    """The message, and then the option to set."""


class ImportedColumn(Wire):
    heading: str
    field: TableField | None
    """None if it is left out."""


class ImportResult(Wire):
    table: Table | None = None
    """None in a preview."""
    record_count: int = 0
    columns: list[ImportedColumn] = Field(default_factory=list)
    sample: list[dict[str, Any]] = Field(default_factory=list)
    """The first records."""
    read_as: dict[str, str] = Field(default_factory=dict)
    """The options that were used, whether given or worked out."""
    sheets: list[str] = Field(default_factory=list)
    notes: list[str] = Field(default_factory=list)
    """What was skipped or taken as empty, and why a column of mostly numbers or dates is text."""
    question: Question | None = None
    """In a preview, the option that must be given before the file can be imported."""


class Progress(Wire):
    stage: Literal["examining", "converting", "saving"]
    done: int
    total: int | None = None


class OpenQuestionError(InvalidRequestError):
    """The file could be read in more than one way, or in none without an option."""

    def __init__(self, cause: str, option: str, choices: tuple[str, ...] = ()) -> None:
        flag = "".join(f"-{each.lower()}" if each.isupper() else each for each in option)
        ending = f" to {' or '.join(choices)}." if choices else _HINTS.get(option, ".")
        super().__init__(f"{cause} Set {option} (--{flag}){ending}")
        self.question = Question(
            option=option, message=cause, choices=list(choices), advice=str(self)
        )


_HINTS = {
    "timezone": " to the zone that the times are in, such as UTC or Europe/Paris.",
    "encoding": " to the one that it was saved in, such as windows-1252 or utf-16.",
    "headerRow": " to the line of the headings, or to 0 if there are none.",
    "separator": " if it is another one, or mend that line.",
    "type": " to HEADING=skip to leave a column out.",
}
Kinds = dict[str, FieldType | Literal["skip"]]
