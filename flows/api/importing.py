"""`longcounsel.import_release`."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal, get_args

from longcounsel.errors import InputError

from .arguments import list_strings

if TYPE_CHECKING:
    from longcounsel.release.read import Release


@dataclass(frozen=True)
class ImportResult:
    release: str
    """The directory of the new release."""
    content_id: str
    is_real: bool
    """False only for an edition of the authors', which is synthetic."""
    summary: list[str]
    """Sentences on what the release holds, and on what was left out."""

    def load_release(self) -> "Release":
        """Open the release, as `longcounsel.load_release` does."""
        from longcounsel.release.read import load_release

        return load_release(self.release)


def import_release(
    source: str | Path,
    *,
    out: str | Path,
    labels: str | Path | Sequence[str | Path] = (),
    speakers: Literal["client", "both"] | None = None,
    split: Literal["train", "val", "test"] | None = None,
    language: str | None = None,
) -> ImportResult:
    """Convert real interviews, or an archive of the authors' LongCounsel-8, into a release.

    Args:
        source: A directory with DAIC-WOZ or E-DAIC, a table of turns or a directory of them, or the authors' archive.
        out: A new local directory for the release.
        labels: Label files, or directories of them. The default is those in `source`.
        speakers: Whose turns to keep. The default is `client` for DAIC-WOZ, and `both` for a table.
        split: Put every person in this split. The default is the split in the labels, or else 7:1:2.
        language: The language of the dialogue, as a tag or an English name. The default is English.
    """
    from longcounsel.config.languages import DEFAULT_LANGUAGE, normalize_language
    from longcounsel.edition.split import SPLITS
    from longcounsel.importing.authors_archives import extract_authors_archive, find_authors_archive
    from longcounsel.importing.interviews import SpeakerSelection, read_interviews
    from longcounsel.importing.write import describe_import, resolve_output_directory, write_interviews
    from longcounsel.parsing.urls import check_not_url
    from longcounsel.release.format import SPLIT_FILE

    if speakers not in (None, *get_args(SpeakerSelection)) or split not in (None, *SPLITS):
        raise InputError(f"speakers must be client or both, and split one of {', '.join(SPLITS)}")
    try:
        language_tag = normalize_language(language or DEFAULT_LANGUAGE)
    except ValueError as error:
        raise InputError(f"--language {error}") from None
    check_not_url(str(source), "the source")
    source_path = Path(source).expanduser()
    output_directory = resolve_output_directory(out)

    if archive := find_authors_archive(source_path):
        if labels or speakers or split or language:
            raise InputError(f"{archive.path} is extracted as it is: omit --labels, --speakers, --split and --language")
        content_id, summary = extract_authors_archive(archive, output_directory)
        return ImportResult(str(output_directory), content_id, False, summary)
    if (source_path / SPLIT_FILE).is_file():
        raise InputError(f"{source} is a release already: give it to the other commands as it is")
    corpus = read_interviews(source_path, [Path(path).expanduser() for path in list_strings(labels)], speakers, split)
    manifest = write_interviews(corpus, output_directory, language_tag)
    return ImportResult(str(output_directory), manifest.content_id, True, describe_import(manifest))
