"""Write requirements.txt, which a Space installs from, after a change to the dependencies in pyproject.toml."""

from pathlib import Path

from rzoo.space import space_requirements

(Path(__file__).parent.parent / "requirements.txt").write_text(space_requirements(), encoding="utf-8")
