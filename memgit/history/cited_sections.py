"""Finding the log sections behind the lines that a host cites in an entry.

The numbers alone will not do: OpenClaw rewrites its dream reports inside a log, which shifts the lines below them.
So the entry's words confirm the place, or find it again.
"""

from collections.abc import Iterable
from posixpath import basename

from memgit.formats.citations import CitedLines, read_citations
from memgit.formats.logs import Log, Section, log_day, sections_at, split_sections
from memgit.formats.refs import LogRef
from memgit.history.evidence.kind import Places
from memgit.history.evidence.log_sections import versions_of_logs
from memgit.store.layouts import Role
from memgit.text.subjects import bare_text
from memgit.text.support import has_words_of
from memgit.text.tokens import terms


def find_cited_refs(text: str, places: Places) -> list[LogRef]:
    """Return refs for the citations in an entry's text. Lines that no version of the log has keep their numbers."""
    refs = []
    for written in read_citations(text):
        cited = written._replace(path=written.path.replace("\\", "/").removeprefix("./"))
        file = basename(cited.path)
        day = log_day(file)
        if day is None or places.snapshot.layout.role_of(cited.path) is not Role.LOG:
            continue
        versions = (log for _, logs in versions_of_logs(day, places) for log in logs if log.file == file)
        if sections := _find_sections(versions, cited, text):
            refs += [section.ref for section in sections]
        else:
            refs.append(LogRef(day, Log(day, file, cited.path, "").name, cited.slug))
    return refs


def _find_sections(versions: Iterable[Log], cited: CitedLines, text: str) -> list[Section]:
    """`versions` are newest first. They are read only as far as needed, since the older ones come from git."""
    seen = []
    for log in versions:
        seen.append(log)
        sections = [section for section in sections_at(log, cited.lines) if section.is_evidence]
        if has_words_of(_quote(log, cited.lines, sections), text):
            return _closest_first(sections, text)
    for log in seen:
        sections = [one for one in split_sections(log) if one.is_evidence and has_words_of(one.text, text)]
        if sections:
            return _closest_first(sections, text)[:1]
    # The entry has been reworded past recognition, or never said what it cites.
    for log in seen:
        if sections := sections_at(log, cited.lines):
            return sections
    return []


def _quote(log: Log, lines: range, sections: list[Section]) -> str:
    """Return the lines as a promotion quotes them, after their heading. Outside of `sections` there is nothing."""
    if not sections:
        return ""
    quoted = log.text.split("\n")[max(lines.start - 1, 0) : lines.stop - 1]
    return "\n".join([sections[0].heading, *quoted])


def _closest_first(sections: list[Section], text: str) -> list[Section]:
    claimed = terms(bare_text(text))
    return sorted(sections, key=lambda section: len(claimed & terms(section.text)), reverse=True)
