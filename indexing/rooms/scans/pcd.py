"""The Point Cloud Library's files."""

import re
from pathlib import Path

from pypcd4 import Encoding, MetaData, PointCloud

from indexing.errors import InputError
from indexing.rooms.scans.formats import check_count, check_unpacked
from indexing.rooms.scans.records import LONGEST_HEADER, read_records
from indexing.rooms.scans.tables import Points, from_array


def read_pcd(path: Path) -> Points:
    with path.open("rb") as file:
        start = file.read(LONGEST_HEADER)
    declared, end = (re.search(line, start, re.MULTILINE) for line in (rb"^POINTS +(\d+)", rb"^DATA .*\n"))
    if not declared or not end:
        raise InputError("it has no PCD header")
    check_count(count := int(declared[1]))
    if not count:
        raise InputError("it holds no points")
    header = MetaData.parse_header(start[: end.end()].decode("utf-8-sig", errors="replace").splitlines())
    if header.data in (Encoding.ASCII, Encoding.BINARY):
        return read_records(path, end.end(), count, header.build_dtype(), as_text=header.data == Encoding.ASCII)
    check_unpacked(count * header.build_dtype().itemsize)
    return from_array(PointCloud.from_path(path).pc_data)
