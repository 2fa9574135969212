"""The CSV chapter, rows: the lines of a split as values, and the labels that go with them."""

import itertools
import string
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from . import csv_line
from .csv_dialect import MARKS, Table
from .errors import Refusal
from .loader import Field, Row, Source
from .sources import fields, open_split, rewound
from .wire import Json, one_of

DELIMITERS = sorted(set(string.punctuation + " \t") - set('"+-.'))

Columns = Sequence[tuple[Field, bool]]
"""The runs of values in a line, each with whether they are labels."""


class Values(NamedTuple):
    """One row of one input."""

    values: list[float]
    number: int
    file_number: int


class Input:
    """A split, with the dialect of each file and the number of each row in the whole input."""

    def __init__(self, args: Json, uri: str, columns: Columns) -> None:
        self.split, self.columns = open_split(args, "text", uri), columns
        width = sum(field.size for field, _ in columns)
        files = self.split.files.files
        self.tables = {file.start: Table(file.data, width, args) for file in files}
        self.numbers: dict[int, int] = {}
        """The number of the row at each global offset."""
        self.gaps: Counter[int] = Counter()
        """How many empty lines follow each number of rows."""
        for start, table in self.tables.items():
            for offset in filter(table.last_heading.__lt__, table.lines):
                if table.is_empty(offset):
                    self.gaps[len(self.numbers)] += 1
                else:
                    self.numbers[start + offset] = len(self.numbers)

    def rows(self) -> Iterator[Values]:
        """CSV-ROW."""
        for record in self.split:
            start = record.file.start
            if (number := self.numbers.get(start + record.offset)) is None:
                continue
            try:
                values = self.values(self.tables[start], record.offset)
            except Refusal as fault:
                place = f"{record.file.name}, line {record.line}"
                raise Refusal(fault.code, f"{place}: {fault.message}") from fault
            yield Values(values, number, [*self.tables].index(start))

    def values(self, table: Table, offset: int) -> list[float]:
        if offset == table.doubtful:
            raise Refusal("syntax", "this could be a header or a row; give header_lines")
        texts = table.fields(offset)
        remaining = iter(texts)
        values = [
            (csv_line.label if is_label else csv_line.number)(text, field.dtype, table.mark)
            for field, is_label in self.columns
            for text in itertools.islice(remaining, field.size)
        ]
        if len(texts) != table.width:
            raise Refusal("syntax", f"{len(texts)} fields instead of {table.width}")
        return values


def paired(data: Input, labels: Input, names: Sequence[str]) -> Iterator[Row]:
    """CSV-LABELS, for two inputs."""
    both = " and ".join(names)
    if data.gaps - labels.gaps and labels.gaps - data.gaps:
        raise Refusal("corrupt", f"{both} have empty lines at different places")
    for i, (row, label) in enumerate(itertools.zip_longest(data.rows(), labels.rows())):
        if row is None or label is None:
            raise Refusal("corrupt", f"{names[row is None]}: row {i} has no partner")
        if len(data.tables) == len(labels.tables) and row.file_number != label.file_number:
            raise Refusal("corrupt", f"the files of {both} differ in length at row {i}")
        yield Row(row.values, label.values, row.number)


def from_csv(args: Json) -> Source:
    """CSV-LABELS: the labels are zeros, columns of the same line, or a second input."""
    data, label = fields(args)
    side = args.get("label_columns")
    of_data, of_label = [(data, False)], [(label, True)]
    columns = {"first": of_label + of_data, "last": of_data + of_label}.get(side or "", of_data)
    inputs = [Input(args, args["uri"], columns)]
    if "label_uri" in args:
        inputs.append(Input(args, args["label_uri"], of_label))

    def row(values: list[float], number: int) -> Row:
        if side == "first":
            return Row(values[label.size :], values[: label.size], number)
        return Row(values[: data.size], values[data.size :] if side else [0.0] * label.size, number)

    def rows() -> Iterator[Row]:
        if "label_uri" in args:
            return paired(inputs[0], inputs[1], [args["uri"], args["label_uri"]])
        return (row(values, number) for values, number, _ in inputs[0].rows())

    def passes() -> Iterator[Iterator[Row]]:
        one_of(args.get("decimal_mark", "point"), *MARKS)
        one_of(args.get("delimiter", ","), *DELIMITERS)
        one_of(side or "first", "first", "last")
        divided = args.get("num_parts", 1) > 1 or args.get("shuffle_parts", 1) > 1
        if "label_uri" in args and (side or divided):
            raise Refusal("invalid_argument", "a second input of labels cannot be paired")
        yield from rewound(rows, *(each.split for each in inputs))

    return Source(data, label, passes())
