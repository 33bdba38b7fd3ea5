"""Refuse, by name, text formats that are not read but could be mistaken for a plain table."""

import re

from attention_spectra.core.errors import InputError

INSPECTED_CHARACTERS = 200_000

_PDF_OR_RTF = r"%PDF-|\{\\rtf"
_JSON_OR_MARKUP = r'\s*(\[\s*[\[{"]|\{\s*"|<[!?]\w)'
_BINARY = r"[^\n]*[\x01-\x08]"
_DIMACS = (
    r"(c(?:[ \t].*)?\n|\s)*"  # comments
    r"p[ \t]+[a-z]+[ \t]+\d+[ \t]+\d+[ \t]*\n"  # the numbers of nodes and edges
    r"(c\b.*\n|\s)*[ean\d][ \t\d]"  # the first edge
)
# How a file of each format starts, and the message that refuses it.
_REFUSALS = {
    f"{_PDF_OR_RTF}|{_JSON_OR_MARKUP}|{_BINARY}": (
        "this is JSON, markup or not a text file at all: save it as CSV"
    ),
    r"(%.*\n|\s)*@(?i:relation)\s": (
        "this is Weka's ARFF, which is not read: save it as CSV, such as by "
        "pandas.DataFrame(scipy.io.arff.loadarff(path)[0]).to_csv(…)"
    ),
    _DIMACS: (
        "this is a DIMACS graph, which is not read: save an edge list, without the lines that "
        "start with `c` or `p` and without the letter before each edge"
    ),
    r"version https://git-lfs\.": (
        "this is a Git LFS pointer, not the file itself: download that by `git lfs pull`"
    ),
}
_LIBSVM_LINE = re.compile(r"\S+(\s+(qid|\d+):[-+.\deE]+)*")
_CLOCK_TIME = re.compile(r"\d\d?:[0-5]\d")


def refuse_unsupported_formats(text: str) -> None:
    """Raise an `InputError` that names the format and the fix, if the text is in one of them."""
    start = text[:INSPECTED_CHARACTERS]
    for pattern, message in _REFUSALS.items():
        if re.match(pattern, start):
            raise InputError(message)
    if _is_libsvm(start):
        raise InputError(
            "this is LIBSVM's format of index:value pairs, which is not read: convert it by "
            "numpy.save(…, sklearn.datasets.load_svmlight_file(path)[0].toarray())"
        )


def _is_libsvm(text: str) -> bool:
    """Whether each of the first lines is a label and index:value pairs, as in `1 3:0.5 7:2`."""
    lines = [line.partition("#")[0].strip() for line in text.split("\n")[:20]]
    if len(text) == INSPECTED_CHARACTERS:  # the last line may be cut inside a pair
        lines[-1] = lines[-1].rpartition(" ")[0]
    if not all(_LIBSVM_LINE.fullmatch(line) for line in lines if line):
        return False
    pairs = [pair for line in lines for pair in line.split()[1:]]
    return any(not _CLOCK_TIME.fullmatch(pair) for pair in pairs)  # 12:30 is a time, and no pair
