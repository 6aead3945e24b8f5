"""View hierarchies, from any producer, read into elements."""

from tapgraph.errors import InputError
from tapgraph.files import StrPath, convert_to_utf8, read_bytes
from tapgraph.limits import MAX_HIERARCHY_BYTES
from tapgraph.screen.hierarchy.json_state import read_json_state
from tapgraph.screen.hierarchy.tree import Tree
from tapgraph.screen.hierarchy.xml_dump import read_xml_dump


def read_hierarchy(source: StrPath | bytes) -> Tree:
    data, name = (source, "the hierarchy") if isinstance(source, bytes) else (read_bytes(source), str(source))
    if len(data := convert_to_utf8(data)) > MAX_HIERARCHY_BYTES:
        raise InputError(f"{name} is larger than the limit of {MAX_HIERARCHY_BYTES // 2**20} MB")
    data = data.lstrip()
    try:
        return read_json_state(data) if data.startswith(b"{") else read_xml_dump(data)
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
