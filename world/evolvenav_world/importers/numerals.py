"""Numbers as people and spreadsheets write them, with either decimal mark and with thousands grouped."""

import re
from collections.abc import Iterable
from typing import NamedTuple, Self

NUMERAL = re.compile(r"([+-]?)([.,]?\d[\d.,' ]{0,39})(e[+-]?\d{1,3})?\s*(\D*)")
SPELLINGS = str.maketrans({"−": "-", "–": "-", "’": "'", "\u00a0": " ", "\u202f": " ", "\u2009": " ", "º": "°"})
OTHER_MARK = {".": ",", ",": "."}
FORMS = {  # by decimal mark
    mark: re.compile(rf"(\d*|[1-9]\d{{0,2}}([{other}' ]\d{{3}})+)([{mark}]\d*)?") for mark, other in OTHER_MARK.items()
}


class Numeral(NamedTuple):
    readings: dict[str, float]  # by the decimal mark with which it can be read
    digits: str
    unit: str

    @classmethod
    def parse(cls, cell: object) -> Self | None:
        if isinstance(cell, int | float) and not isinstance(cell, bool):
            return cls(dict.fromkeys(FORMS, float(cell)), "", "") if abs(cell) < 1e15 else None
        if not (match := NUMERAL.fullmatch(str(cell).strip().lower().translate(SPELLINGS))):
            return None
        sign, digits, exponent, unit = match[1], match[2].strip(), match[3] or "", match[4]
        readings = {
            mark: float(sign + re.sub(rf"[^\d{mark}]", "", digits).replace(mark, ".") + exponent)
            for mark, form in FORMS.items()
            if form.fullmatch(digits) and not (exponent and OTHER_MARK[mark] in digits)
        }
        return cls(readings, digits, unit) if readings and max(map(abs, readings.values())) < 1e15 else None

    @property
    def is_ambiguous(self) -> bool:
        """Such as 1,100."""
        return len(set(self.readings.values())) > 1


class Notation(NamedTuple):
    """What a table shows of how it writes numbers."""

    usual_mark: str = "."  # the decimal mark that goes with its separator
    shown_mark: str | None = None  # the one that all of its unambiguous numbers use
    largest_whole: float | None = None  # of the lengths that are written without a mark

    @classmethod
    def of(cls, usual_mark: str, numerals: Iterable[Numeral], lengths: Iterable[Numeral]) -> Self:
        marks = {mark for numeral in numerals if len(numeral.readings) == 1 for mark in numeral.readings}
        wholes = (float(length.digits) for length in lengths if length.digits.isdigit())
        return cls(usual_mark, marks.pop() if len(marks) == 1 else None, max(wholes, default=None))

    def length(self, numeral: Numeral, is_small_unit: bool) -> float | None:
        """None if the table does not tell whether a mark is a decimal one."""
        if not numeral.is_ambiguous:
            return next(iter(numeral.readings.values()))
        if self.shown_mark:
            return numeral.readings[self.shown_mark]
        if is_small_unit and self.usual_mark not in numeral.digits:  # 1,100 cm, among commas and whole numbers
            return None if self.largest_whole is None else numeral.readings[self.usual_mark]
        return None if (self.largest_whole or 0) >= 100 else min(numeral.readings.values(), key=abs)
