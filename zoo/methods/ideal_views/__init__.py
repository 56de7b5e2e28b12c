"""IDeal's dialogue over rendered views, for scans without labels."""

from zoo.records import Method

METHOD = Method("views", {"ideal-views": "zoo.methods.ideal_views.model:IdealViewsModel"})
