"""Rows from CSV files."""

import functools
import itertools
from collections.abc import Iterable, Iterator, Sequence

from .csv_line import BLANKS, BOM, Line, parse_line
from .errors import Refusal
from .loader import Field, Row, Source
from .parts import File, Record, lines
from .sources import fields, open_split, rewound
from .wire import Json, one_of

CAPTION_RECORDS = 64


def counted_lines(file: File) -> Iterator[tuple[int, bytes]]:
    """CSV-HEADER: a file's records with their offsets, of which a lone byte-order mark is none."""
    return (each for each in lines(file.data, 0, len(file.data)) if each[1] != BOM)


def first_row(file: File, width: int, mark: str | None, headers: int) -> tuple[int, bytes]:
    """CSV-HEADER and CSV-CAPTION: the offset above which lines are skipped, and its separator."""
    top = list(itertools.islice(counted_lines(file), headers, headers + CAPTION_RECORDS))
    doubtful = None
    for offset, record in top:
        line = parse_line(record, mark)
        if line.fields and not line.is_caption(None):
            return doubtful if doubtful and line.separator == BLANKS else (offset, line.separator)
        if line.fields and not line.is_caption(width):
            doubtful = doubtful or (offset, BLANKS)
    return doubtful or (top[0][0] if top else len(file.data), b"")


def last_heading(file: File, start: int, mark: str | None, headers: int) -> int:
    """CSV-LABELS: the offset of the last declared header or skipped caption, or -1."""
    above = enumerate(itertools.takewhile(lambda each: each[0] < start, counted_lines(file)))
    found = (at for i, (at, record) in above if i < headers or parse_line(record, mark).fields)
    return max(found, default=-1)


def line_values(line: Line, columns: Sequence[tuple[Field, bool]]) -> list[float]:
    """CSV-ROW. Each of `columns` is a run of values, and says whether they are labels."""
    texts = iter(line.fields)
    values = [
        (line.label if is_label else line.number)(text, field.dtype)
        for field, is_label in columns
        for text in itertools.islice(texts, field.size)
    ]
    width = sum(field.size for field, _ in columns)
    if len(line.fields) != width:
        raise Refusal("syntax", f"{len(line.fields)} fields instead of {width}")
    return values


def csv_values(
    records: Iterable[Record],
    columns: Sequence[tuple[Field, bool]],
    args: Json,
    gaps: list[Record] | None = None,
) -> Iterator[list[float]]:
    """The values of each line that CSV-HEADER, CSV-EMPTY and CSV-CAPTION do not skip."""
    mark, headers = args.get("decimal_mark"), args.get("header_lines", 0)
    first_row_of, last_heading_of = functools.cache(first_row), functools.cache(last_heading)
    width = sum(field.size for field, _ in columns)
    for record in records:
        start, separator = first_row_of(record.file, width, mark, headers)
        line = parse_line(record.data, mark, separator if record.offset > start else b"")
        shows_cells = not line.fields and record.data.removeprefix(BOM).strip(b" ")
        if (
            gaps is not None
            and shows_cells
            and record.offset > last_heading_of(record.file, start, mark, headers)
        ):
            gaps.append(record)
        if line.fields and record.offset >= start:
            try:
                both = {line.separator, separator}
                if b"," in both and both & {b";", b"|", b"\t"}:
                    raise Refusal("syntax", "the separator is not that of the first row")
                yield line_values(line, columns)
            except Refusal as fault:
                place = f"{record.file.name}, line {record.line}"
                hint = "; see header_lines" if record.offset == start or not separator else ""
                raise Refusal(fault.code, f"{place}: {fault.message}{hint}") from fault


def from_csv(args: Json) -> Source:
    """CSV-ROW and CSV-LABELS."""
    data, label = fields(args)
    mark, side = args.get("decimal_mark"), args.get("label_columns")
    splits = [open_split(args, "text", args[key]) for key in ("uri", "label_uri") if key in args]
    data_columns, label_columns = [(data, False)], [(label, True)]

    def from_two_inputs() -> Iterator[tuple[list[float] | None, list[float] | None]]:
        data_gaps: list[Record] = []
        label_gaps: list[Record] = []
        unequal = False

        def check_gaps() -> None:
            if unequal and data_gaps and label_gaps:
                names = f"{data_gaps[-1].file.name} and {label_gaps[-1].file.name}"
                raise Refusal("corrupt", f"{names} have empty rows at different places")

        for pair in itertools.zip_longest(
            csv_values(splits[0], data_columns, args, data_gaps),
            csv_values(splits[1], label_columns, args, label_gaps),
        ):
            if None not in pair:
                unequal = unequal or len(data_gaps) != len(label_gaps)
                check_gaps()
            yield pair
        check_gaps()

    def pairs() -> Iterator[tuple[list[float] | None, list[float] | None]]:
        if side == "first":
            both = csv_values(splits[0], label_columns + data_columns, args)
            return ((values[label.size :], values[: label.size]) for values in both)
        if side == "last":
            both = csv_values(splits[0], data_columns + label_columns, args)
            return ((values[: data.size], values[data.size :]) for values in both)
        if "label_uri" in args:
            return from_two_inputs()
        alone = csv_values(splits[0], data_columns, args)
        return ((values, [0.0] * label.size) for values in alone)

    def rows() -> Iterator[Row]:
        for i, (values, labels) in enumerate(pairs()):
            if values is None or labels is None:
                longer = args["label_uri" if values is None else "uri"]
                raise Refusal("corrupt", f"{longer}: row {i} has no partner")
            yield Row(values, labels, i)

    def passes() -> Iterator[Iterator[Row]]:
        one_of(mark or "point", "point", "comma")
        one_of(side or "first", "first", "last")
        divided = args.get("num_parts", 1) > 1 or args.get("shuffle_parts", 1) > 1
        if "label_uri" in args and (side or divided):
            raise Refusal("invalid_argument", "a second input of labels cannot be paired")
        yield from rewound(rows, *splits)

    return Source(data, label, passes())
