"""The commands for the workspace's tables."""

from __future__ import annotations

from pensieve.cli.commands.common import command, group
from pensieve.cli.commands.workspace import add_agent

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pensieve.cli.commands.common import Commands

_IMPORT_OPTIONS = (
    ("--table", "TABLE", "add to this table, in place of making one"),
    ("--name", "NAME", "of the new table (default: the file's)"),
    ("--sheet", "NAME", "which sheet of a workbook"),
    ("--separator", "CHAR", "between cells, such as ; or tab"),
    ("--encoding", "NAME", "such as windows-1252"),
    ("--timezone", "ZONE", "of times with no offset, such as UTC or Europe/Paris"),
)


def add_tables(commands: Commands) -> None:
    actions = group(commands, "tables", "list, query, import and export the workspace's tables")
    listing = command(actions, "list", "tables.listing", "list the tables")
    query = command(actions, "query", "tables.query", "print a page of records")
    importing = command(actions, "import", "tables.importing", "import a CSV file or a workbook")
    export = command(actions, "export", "tables.export", "write a table as CSV or a workbook")
    for parser in (query, export):
        parser.add_argument("table", help="its name or id")
        parser.add_argument(
            "--where",
            action="append",
            default=[],
            metavar="FILTER",
            help="'KEY OP VALUE', as in 'cost gt 5', or a filter in JSON; it may be repeated",
        )
        parser.add_argument(
            "--order", action="append", default=[], metavar="KEY[:desc]", help="repeat it for ties"
        )
    query.add_argument("--limit", type=int, default=100, metavar="N", help="up to 1,000")
    query.add_argument("--cursor", help="go on after the page that gave this")
    export.add_argument("file", nargs="?", default="-", help="a .csv or .xlsx (default: stdout)")
    export.add_argument("--format", choices=("csv", "xlsx"), help="if the name does not say")
    importing.add_argument("file", help="CSV, .xlsx, .xls, .xlsb or .ods; - is stdin")
    importing.add_argument("--preview", action="store_true", help="read it, and store nothing")
    for flag, metavar, text in _IMPORT_OPTIONS:
        importing.add_argument(flag, metavar=metavar, help=text)
    importing.add_argument(
        "--header-row", type=int, metavar="N", help="the line of the headings; 0 if there are none"
    )
    importing.add_argument("--decimal", choices=("point", "comma"), help="the decimal mark")
    importing.add_argument("--date-order", choices=("dmy", "mdy"), help="of dates like 01/02/2026")
    importing.add_argument(
        "--type",
        action="append",
        metavar="HEADING=TYPE",
        help="text, number, boolean, date, datetime or select for a new column, or skip",
    )
    for parser in (listing, query, importing, export):
        add_agent(parser)
