"""From a document to the bytes of its native file. The same document always gives the same bytes."""

import threading
from collections.abc import Iterator, Mapping

from arc_crm.evidence.model import Document, Mail, Pdf, Workbook

# Shared by all instances, so that each stays picklable. Rendering holds the GIL, so little is lost.
_FIRST_USE = threading.Lock()


def render(document: Document) -> bytes:
    """The bytes of the document's native file. Any thread may call it.

    Raises EvidenceError if the format can't carry the document completely.
    """
    # Imported here because ReportLab and XlsxWriter are slow to load, and most episodes open no native file.
    match document:
        case Pdf():
            from arc_crm.evidence.pdf import render_pdf

            return render_pdf(document)
        case Workbook():
            from arc_crm.evidence.xlsx import render_xlsx

            return render_xlsx(document)
        case Mail():
            from arc_crm.evidence.eml import render_eml

            return render_eml(document)


class RenderedFiles(Mapping[str, bytes]):
    """Native files by asset id, each rendered once, when it is first read."""

    def __init__(self, documents: Mapping[str, Document]) -> None:
        self._documents = dict(documents)
        self._rendered: dict[str, bytes] = {}

    def __getitem__(self, asset_id: str) -> bytes:
        if asset_id not in self._rendered:
            with _FIRST_USE:
                if asset_id not in self._rendered:
                    self._rendered[asset_id] = render(self._documents[asset_id])
        return self._rendered[asset_id]

    def __contains__(self, asset_id: object) -> bool:
        # Mapping's own version would render the file to find out.
        return asset_id in self._documents

    def __iter__(self) -> Iterator[str]:
        return iter(self._documents)

    def __len__(self) -> int:
        return len(self._documents)
