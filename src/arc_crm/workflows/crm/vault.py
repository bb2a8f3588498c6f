"""The `vault` server: evidence files."""

from typing import Annotated

from arc_crm.core.canonical import Record, sha256
from arc_crm.world.arguments import identifier
from arc_crm.world.session import Session
from arc_crm.world.snapshot import Shown
from arc_crm.world.tools import tool

GET_FILE = "vault.files.get"


@tool(
    GET_FILE,
    "read",
    "Get an evidence file's full text as `content`, with the hash of that text, and the hash and size of the "
    "native file (PDF, XLSX or EML).",
    untraced=("file_sha256", "file_bytes"),
)
def get(session: Session, asset_id: Annotated[str, identifier("The file's id, which starts with FILE-.")]) -> Record:
    file = session.get("files", asset_id)
    session.shown += [Shown(*carried) for carried in file.pop("carries")]
    session.show("files", [file])
    native, content_sha256 = session.files[asset_id], sha256(file["content"])
    return file | {
        "content_sha256": content_sha256,
        "sha256": content_sha256,
        "file_sha256": sha256(native),
        "file_bytes": len(native),
    }


TOOLS = (get,)
