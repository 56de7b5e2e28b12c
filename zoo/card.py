"""A model's card, as the Hub shows it."""

import json

from zoo.records import ModelRecord, Scores


def model_card(record: ModelRecord) -> str:
    base = [f"base_model: {json.dumps(record.backbone)}"] if _is_hub_name(record.backbone) else []
    facts = {
        "Architecture": record.architecture,
        "Backbone": record.backbone if isinstance(record.backbone, str) else None,
        "Compare with": record.baseline,
        "Licence": record.licence,
        "Training data": record.training_data,
    }
    lines = ["---", "library_name: retrieval-zoo", *base, "---", "", f"# {record.name}", "", record.summary, ""]
    lines += [f"- **{label}:** {value}" for label, value in facts.items() if value]
    lines += _scores("Measured", record.measured) + _scores("Reported in the paper", record.reported)
    if record.training:
        lines += ["", "## Training", "", "```json", json.dumps(record.training, indent=2), "```"]
    for paper in record.papers:
        lines += ["", f"## [{paper.title}]({paper.url})", "", "```bibtex", paper.bibtex, "```"]
    return "\n".join(lines) + "\n"


def _is_hub_name(backbone: object) -> bool:
    return isinstance(backbone, str) and backbone.count("/") == 1 and backbone[0].isalnum() and ":" not in backbone


def _scores(heading: str, results: tuple[Scores, ...]) -> list[str]:
    lines = ["", f"## {heading}", ""] if results else []
    for scores in results:
        values = ", ".join(f"{name} {value:.1f}" for name, value in scores.metrics.items())
        command = f" `{scores.command}`" if scores.command else ""
        lines.append(f"- **{scores.benchmark}** ({scores.protocol}): {values}.{command}")
    return lines
