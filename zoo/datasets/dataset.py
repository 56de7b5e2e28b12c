"""The one shape of a composed-retrieval data set, for training and for evaluation."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from indexing.digests import digest_of, file_digest
from indexing.errors import InputError
from indexing.gallery import Gallery, gallery_of_files
from indexing.progress import notice

ALL = "all"  # the category of a data set that has only one


@dataclass(frozen=True, slots=True)
class Triplet:
    """Images go by their ids. The reference need not be in any gallery."""

    id: str  # unique in its split: the query's key in ranking files
    reference: str
    captions: tuple[str, ...]  # as the data set gives them
    targets: tuple[str, ...]  # the target, then any other correct images; none in a test split
    category: str = ALL  # names the gallery that it is ranked against
    subset: tuple[str, ...] = ()  # CIRR's look-alikes, without the reference
    tags: tuple[str, ...] = ()  # kinds of change, to filter and break scores down by
    prompt: str = ""  # replaces the text for a model whose `compose` takes `verbatim`; * stands for the reference

    @property
    def target(self) -> str:
        return self.targets[0]

    @property
    def text(self) -> str:
        """What evaluation asks: a lone caption as it is, several trimmed and joined."""
        return self.captions[0] if len(self.captions) == 1 else " and ".join(self._trimmed)

    @property
    def wordings(self) -> tuple[str, ...]:
        """What training draws from: the captions joined in both orders, and each alone."""
        if len(self.captions) == 1:
            return self.captions
        return self.text, " and ".join(reversed(self._trimmed)), *self._trimmed

    @property
    def _trimmed(self) -> list[str]:
        return [caption.strip(".?, ") for caption in self.captions]


@dataclass(frozen=True)
class Protocol:
    """How rankings are made and scored. Scores can be set side by side only when their protocols are equal."""

    reference: str = "removed"  # or "kept" in the ranking; empty where queries have none
    gallery: str = "original"  # or "val": only the images that the split's triplets name
    captions: str = ""  # where a query has several: "joined", or "reversed" as Pic2Word and KEDs join them
    recall_at: tuple[int, ...] = (1, 5, 10, 50)
    map_at: tuple[int, ...] = ()
    subset_at: tuple[int, ...] = ()
    fraction_recall: bool = False  # R@K is the share of all correct images found; a query with none scores 0
    rmean: tuple[str, ...] = ()  # the metrics whose mean is Rmean
    rsum: tuple[str, ...] = ()  # those whose sum is Rsum
    headline: tuple[str, ...] = ("R@1", "R@10", "R@50")  # a paper's columns
    files_as_submitted: bool = False  # its server scores a list as it stands, even with the reference in it
    note: str = ""  # anything else that sets these scores apart

    def __str__(self) -> str:
        if not self.reference:
            return self.note
        parts = [f"{self.gallery.replace('val', 'VAL')} gallery", f"reference {self.reference}"]
        parts += [f"captions {self.captions}"] if self.captions else []
        parts += ["R@K as the share of correct images"] if self.fraction_recall else []
        return ", ".join([*parts, self.note] if self.note else parts)


@dataclass(frozen=True, eq=False)
class Dataset:
    """One split. Overall scores are unweighted means over the categories."""

    name: str
    split: str
    triplets: Sequence[Triplet]
    galleries: Mapping[str, Sequence[str]]  # category -> image ids; ties are broken in this order
    # An image's file by its id, or a ready gallery that has all the ids. Files are not touched until `images` is.
    source: Callable[[str], Path] | Gallery
    protocol: Protocol = Protocol()
    absent_listing: Path | None = None  # the file that would list the gallery; without it, only files can be scored

    def __str__(self) -> str:
        return f"{self.name} {self.split}"

    @cached_property
    def ids(self) -> list[str]:
        """Every image once: the galleries', then those that only a triplet names."""
        listed = [item for gallery in self.galleries.values() for item in gallery]
        named = [item for triplet in self.triplets for item in (triplet.reference, *triplet.targets, *triplet.subset)]
        return list(dict.fromkeys(listed + named))

    @cached_property
    def positions(self) -> dict[str, int]:
        return {item: position for position, item in enumerate(self.ids)}

    @cached_property
    def images(self) -> Gallery:
        """The images whose files exist, references included. It may be empty."""
        if isinstance(self.source, Gallery):
            return self.source
        files = {item: self.source(item) for item in self.ids}
        present = {item: path for item, path in files.items() if path.is_file()}
        if present and (absent := [path for item, path in files.items() if item not in present]):
            notice(f"{self}: {len(absent):,} of {len(files):,} images are missing, such as {absent[0]}")
        return gallery_of_files(str(self), list(present), list(present.values()))

    def image(self, item: str) -> Gallery | None:
        """A gallery of this one image, if it has a file. Unlike `images`, it reads no other."""
        if item not in self.positions:
            return None
        if isinstance(self.source, Gallery):
            return self.source.select([self.source.rows[item]]) if item in self.source.rows else None
        path = self.source(item)
        return Gallery(str(self), [item], [file_digest(path)], lambda _: path) if path.is_file() else None

    @cached_property
    def labelled(self) -> bool:
        """False for a test split, whose targets only its server knows."""
        return any(triplet.targets for triplet in self.triplets)

    @cached_property
    def fingerprint(self) -> str:
        """Of the annotations and the protocol, not of the images."""
        asked = [(t.id, t.reference, t.captions, t.targets, t.category, t.subset, t.prompt) for t in self.triplets]
        return digest_of(asked, [(name, list(ids)) for name, ids in self.galleries.items()], str(self.protocol))

    def require_images(self) -> Gallery:
        if self.absent_listing:
            raise InputError(f"{self} has no list of its gallery: expected {self.absent_listing}")
        if not self.images and callable(self.source):
            raise InputError(f"{self} has no images: expected files such as {self.source(self.ids[0])}")
        return self.images

    def with_triplets(self, triplets: Sequence[Triplet]) -> "Dataset":
        """A part of the split, such as one held out for tuning. It shares the galleries and their index."""
        return replace(self, triplets=triplets, source=self.require_images())

    def with_protocol(
        self, reference: str | None = None, gallery: str | None = None, captions: str | None = None
    ) -> "Dataset":
        """The same split under another protocol. None keeps the data set's own choice."""
        _check_choice("reference", reference, ("removed", "kept"))
        _check_choice("gallery", gallery, ("original", "val"))
        _check_choice("captions", captions, ("joined", "reversed"))
        changed, protocol = self, self.protocol
        if reference:
            protocol = replace(protocol, reference=reference, files_as_submitted=False)
        if gallery == "val":
            changed, protocol = replace(changed, galleries=self._named_images()), replace(protocol, gallery=gallery)
        if captions and not protocol.captions:
            raise InputError(f"{self} has one caption a query, so there are none to join")
        if captions == "reversed":
            triplets = [replace(t, captions=(" and ".join(reversed(t.captions)),)) for t in self.triplets]
            changed, protocol = replace(changed, triplets=triplets), replace(protocol, captions=captions)
        return self if protocol == self.protocol else replace(changed, protocol=protocol)

    def _named_images(self) -> dict[str, list[str]]:
        if not self.labelled:
            raise InputError(f"{self} has no targets to make the VAL gallery from")
        named = {(t.category, item) for t in self.triplets for item in (t.reference, *t.targets[:1])}
        return {name: [item for item in ids if (name, item) in named] for name, ids in self.galleries.items()}


def _check_choice(setting: str, value: str | None, choices: tuple[str, ...]) -> None:
    if value is not None and value not in choices:
        raise InputError(f"the protocol's {setting} is {' or '.join(choices)}, not {value!r}")
