"""The cards of a model and of a published gallery, as the Hub shows them."""

import json
import re
from collections.abc import Iterable

from zoo.records import ModelRecord, Scores

# The Hub refuses a card whose licence is not in its list.
_HUB_LICENCES = ("mit", "apache-2.0", "bsd-3-clause", "cc0-1.0", "cc-by-4.0", "cc-by-sa-4.0", "cc-by-nc-4.0")


def model_card(record: ModelRecord) -> str:
    base = [f"base_model: {json.dumps(record.backbone)}"] if _is_hub_name(record.backbone) else []
    licence = [f"license: {record.licence.lower()}"] if record.licence.lower() in _HUB_LICENCES else []
    facts = {
        "Architecture": record.architecture,
        "Backbone": record.backbone if isinstance(record.backbone, str) else None,
        "Compare with": record.baseline,
        "Licence": record.licence,
        "Training data": record.training_data,
    }
    lines = ["---", "library_name: retrieval-zoo", *base, *licence, "---", ""]
    lines += [f"# {record.name}", "", record.summary, ""]
    lines += [f"- **{label}:** {value}" for label, value in facts.items() if value]
    lines += _scores("Measured", record.measured) + _scores("Reported in the paper", record.reported)
    if record.training:
        lines += ["", "## Training", "", "```json", json.dumps(record.training, indent=2), "```"]
    for paper in record.papers:
        lines += ["", f"## [{paper.title}]({paper.url})", "", "```bibtex", paper.bibtex, "```"]
    return "\n".join(lines) + "\n"


def gallery_card(name: str, count: int, columns: Iterable[str], models: Iterable[str], credit: str) -> str:
    lines = ["---", "tags:", "  - retrieval-zoo", "configs:", "  - config_name: items", "    data_files: items.parquet"]
    lines += ["---", "", f"# {_as_text(name)}", ""]
    lines += [f"A Retrieval Zoo gallery of {count:,} pictures: vectors, thumbnails and columns.", ""]
    lines += [f"- **Columns:** {', '.join(map(_as_text, columns)) or 'none'}"]
    lines += [f"- **Vectors for:** {', '.join(map(_as_text, models))}, and models with the same gallery encoder"]
    lines += ["", "```bash", "rzoo demo --gallery hf://datasets/OWNER/NAME", "```", "", credit]
    return "\n".join(lines).rstrip() + "\n"


def _as_text(words: str) -> str:
    return re.sub(r"[\\`*_<>\[\]#|&!~$]", r"\\\g<0>", " ".join(words.split()))


def _is_hub_name(backbone: object) -> bool:
    return isinstance(backbone, str) and backbone.count("/") == 1 and backbone[0].isalnum() and ":" not in backbone


def _scores(heading: str, results: tuple[Scores, ...]) -> list[str]:
    lines = ["", f"## {heading}", ""] if results else []
    for scores in results:
        values = ", ".join(f"{name} {value:.1f}" for name, value in scores.metrics.items())
        command = f" `{scores.command}`" if scores.command else ""
        lines.append(f"- **{scores.benchmark}** ({scores.protocol}): {values}.{command}")
    return lines
