"""Tables of scores in LaTeX, which compile under pdfLaTeX with booktabs and graphicx."""

import unicodedata
from collections.abc import Sequence
from itertools import groupby

from indexing.progress import notice
from zoo.evaluation.export.table import Block, Column, Row

_SPECIALS = {character: f"\\{character}" for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r'\texttt{"}',
    "`": r"\textasciigrave{}",
    # After \\ or a rule, LaTeX would read these as the start of an argument.
    "[": "{[}",
    "(": "{(}",
    "*": "{*}",
    "–": r"\textendash{}",
    "—": r"\textemdash{}",
    "’": "'",
    "ß": r"{\ss}",
    "ø": r"{\o}",
    "Ø": r"{\O}",
    "ł": r"{\l}",
    "Ł": r"{\L}",
    "æ": r"{\ae}",
    "×": r"$\times$",
    "±": r"$\pm$",
    "→": r"$\rightarrow$",
}
_SPECIALS |= {
    unicodedata.lookup(f"GREEK SMALL LETTER {name.replace('lambda', 'lamda')}"): f"$\\{name}$"
    for name in ("alpha", "beta", "gamma", "delta", "epsilon", "eta", "theta", "lambda", "mu", "pi", "sigma", "tau")
}
_ACCENTS = dict(
    zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327", "`'^~=u.\"rHvc", strict=True)
)


def escape(text: str) -> str:
    """Text that prints as itself. A character that pdfLaTeX has no glyph for is written as its code."""
    return "".join(map(_character, " ".join(unicodedata.normalize("NFC", text).split()))).replace("--", "-{}-")


def _character(character: str) -> str:
    if character in _SPECIALS:
        return _SPECIALS[character]
    if character.isascii() and character.isprintable():
        return character
    base, *marks = list(unicodedata.normalize("NFD", character))
    if base.isascii() and len(marks) == 1 and marks[0] in _ACCENTS:
        return f"\\{_ACCENTS[marks[0]]}{{{base}}}"
    notice(f"pdfLaTeX cannot print {character!r}, so the table has U+{ord(character):04X} in its place")
    return f"{{[}}U+{ord(character):04X}]"


def as_latex(blocks: Sequence[Block]) -> str:
    return "% Needs \\usepackage{booktabs,graphicx}\n" + "\n".join(map(_table, blocks))


def _table(block: Block) -> str:
    measured, reported = ([row for row in block.rows if row.reported == wanted] for wanted in (False, True))
    sections = ["\n".join(_row(block, row) for row in rows) for rows in (reported, measured) if rows]
    footnotes = r" $^\dagger$Reported by its authors, not measured here." if reported else ""
    notes = " ".join(dict.fromkeys(escape(row.note) for row in block.rows if row.note))
    footnotes += f" $^*${notes}" if notes else ""
    lines = [
        r"\begin{table}[t]",
        r"\centering",
        rf"\caption{{{escape(block.benchmark)}, in per cent: {escape(block.protocol.rstrip('.'))}.{footnotes}}}",
        r"\smallskip",
        r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
        rf"\begin{{tabular}}{{l{'r' * len(block.columns)}}}",
        r"\toprule",
        *_group_header(block.columns),
        " & ".join(["Model", *(_metric(column.metric) for column in block.columns)]) + r" \\",
        *(f"\\midrule\n{section}" for section in sections),
        r"\bottomrule",
        r"\end{tabular}}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def _group_header(columns: Sequence[Column]) -> list[str]:
    if not any(column.group for column in columns):
        return []
    cells, rules, start = [""], [], 2
    for group, members in groupby(columns, lambda column: column.group):
        span = len(list(members))
        cells.append(rf"\multicolumn{{{span}}}{{c}}{{{escape(group) or 'Average'}}}")
        rules.append(rf"\cmidrule(lr){{{start}-{start + span - 1}}}")
        start += span
    return [" & ".join(cells) + r" \\", "".join(rules)]


def _metric(name: str) -> str:
    return escape(name).replace(r"R\_subset", r"R$_{\mathrm{subset}}$")


def _row(block: Block, row: Row) -> str:
    cells = [escape(row.model) + (r"$^\dagger$" if row.reported else "$^*$" if row.note else "")]
    for column in block.columns:
        value = f"{row.metrics[column.key]:.2f}" if column.key in row.metrics else "--"
        cells.append(rf"\textbf{{{value}}}" if block.is_best(row, column) else value)
    return " & ".join(cells) + r" \\"
