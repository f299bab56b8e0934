"""What stays out of the journal, which other agents read and a team's server may hold."""

import os

from pensieve.core.database import open_database
from pensieve.core.paths import DataFolder, real, relative
from pensieve.core.redaction.redactor import Redactor
from pensieve.core.settings import Settings, source_path
from pensieve.core.settings_file import SettingsFile
from pensieve.sources.transcripts.archive import Archive
from pensieve.sources.transcripts.erasure import Tombstones


def is_private(settings: Settings, *folders: str) -> bool:
    """Tell whether a session was in a folder that is left out, or in a source that is off."""
    barred = [*map(real, settings.journal_exclude), *map(source_path, settings.disabled)]
    usable = [each for each in folders if os.path.isabs(each) and each.isprintable()]
    return any(relative(real(each), root) is not None for each in usable for root in barred if root)


def for_the_journal(data: DataFolder, text: str, subject: str, cwd: str) -> str | None:
    """Mask text of a session that its agent journals itself, or refuse it. It needs no daemon."""
    settings, tombstones = SettingsFile(data.settings).current(), Tombstones()
    if os.path.exists(data.database):
        database = open_database(data.database)
        tombstones = Archive(database).tombstones()
        database.dispose()
    if subject in tombstones.sessions or is_private(settings, cwd):
        return None
    return Redactor(tombstones.texts).text(text)
