"""IRR over an image-text model's view vectors. Nothing is tuned: IAT would need described scans."""

from zoo.methods.ideal.dialogue import Interactive
from zoo.methods.views.model import ViewsModel


class IdealViewsModel(Interactive, ViewsModel):  # type: ignore[misc]  # Interactive wraps the index
    pass
