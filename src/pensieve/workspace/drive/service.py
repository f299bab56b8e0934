"""Files, as agents call it. The docstrings end up in the SDKs."""

from pensieve.core.access import Right
from pensieve.core.drive_paths import file_path
from pensieve.core.errors import NotFoundError
from pensieve.workspace.drive import records
from pensieve.workspace.drive.drive import Drive
from pensieve.workspace.drive.links import Terms
from pensieve.workspace.drive.uploads import part_sizes
from pensieve.workspace.services import Call, OwnService

_DESCRIPTION = (
    "The workspace's files, which its agents and people share. Paths have / between folders, and "
    "no bucket or prefix. Every write adds a version, and agents cannot delete. Keep attachments "
    "and exports here; put rows that a person will read in Tables."
)


def files_service(drive: Drive) -> OwnService:
    def write(params: records.WriteParams, call: Call) -> records.FileInfo:
        """Store a file of up to 4 MiB as the newest version at its path.

        For a larger one, use `uploadUrl`.
        """
        return drive.inline.write([params], call.principal.name, only_changed=False)[0]

    def write_many(params: records.WriteManyParams, call: Call) -> records.WriteManyResult:
        """Store several small files: all of them, or none.

        A file that is unchanged gets no new version, so the call is safe to repeat.
        """
        written = drive.inline.write(params.files, call.principal.name, only_changed=True)
        return records.WriteManyResult(files=written)

    def read(params: records.ReadParams, call: Call) -> records.FileContent:
        """Return a file of up to 4 MiB. `encoding` says whether `content` is text or base64.

        For a larger one, use `download`.
        """
        return drive.inline.read(drive.find([params]), [params.encoding])[0]

    def read_many(params: records.ReadManyParams, call: Call) -> records.ReadManyResult:
        """Return several small files. It fails if any of them is not there."""
        encodings = [each.encoding for each in params.files]
        return records.ReadManyResult(files=drive.inline.read(drive.find(params.files), encodings))

    def list(params: records.ListParams, call: Call) -> records.Listing:
        """List a folder's files as `entries`, and the folders in it as `folders`.

        While `nextCursor` is set there are more. A folder exists only through its files, so an
        unknown one is empty.
        """
        return drive.listing(params, call.principal)

    def stat(params: records.FileParams, call: Call) -> records.FileInfo:
        """Return a file's size, checksum and version, without its bytes."""
        return drive.find([params])[0]

    def list_versions(params: records.VersionsParams, call: Call) -> records.Versions:
        """List a file's versions. `read`, `stat` and `download` take the `versionId` of any."""
        path = file_path(params.path)
        versions = drive.catalog.history(path, params.before, params.limit)
        if not (versions or params.before):
            raise NotFoundError(f"There is no file {path}.")
        return records.Versions(versions=versions)

    def download(params: records.DownloadParams, call: Call) -> records.Download:
        """Return a short-lived URL for a file of any size. Whoever has it can fetch the file."""
        (file,), terms = drive.find([params]), _terms(params, call)
        url = drive.links.to_get(file, terms)
        return records.Download(**dict(file), url=url, expires_at=terms.expiry())

    def upload_url(params: records.UploadUrlParams, call: Call) -> records.UploadUrl:
        """Return a short-lived URL to PUT a file of up to 5 GiB to. Then call `commitUpload`.

        Nobody sees the file before that, and an upload left uncommitted is dropped after a day.
        """
        draft, terms = drive.uploads.begin(params, call.principal), _terms(params, call)
        url = drive.links.to_put(draft, 1, terms)
        return records.UploadUrl(url=url, version_id=draft.id, expires_at=terms.expiry())

    def upload_parts(params: records.UploadPartsParams, call: Call) -> records.UploadParts:
        """Like `uploadUrl`, with a URL for each part of a large file.

        To resume, call it again with the same path, size and checksum: it then returns only the
        parts that are still missing.
        """
        draft, lacking = drive.uploads.resume(params, call.principal)
        terms, sizes = _terms(params, call), part_sizes(draft)
        parts = [
            records.UploadPart(
                url=drive.links.to_put(draft, number, terms),
                offset=(number - 1) * (draft.part_size or 0),
                size=sizes[number] or 0,
            )
            for number in lacking
        ]
        return records.UploadParts(parts=parts, version_id=draft.id, expires_at=terms.expiry())

    def commit_upload(params: records.CommitUploadParams, call: Call) -> records.FileInfo:
        """Publish what was PUT as the newest version at its path. It is safe to repeat."""
        return drive.uploads.commit(params, call.principal)

    small = (write, write_many, read, read_many)
    large = (download, upload_url, upload_parts, commit_upload)
    return OwnService(
        "files", _DESCRIPTION, Right.FILES, (*small, list, stat, list_versions, *large)
    )


def _terms(params: records.DownloadParams | records.UploadUrlParams, call: Call) -> Terms:
    return Terms(call.origin, params.expires_in, params.via_server)
