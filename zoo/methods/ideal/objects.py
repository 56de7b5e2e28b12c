"""IDeal over RoMa or VSE∞."""

from zoo.methods.ideal.dialogue import Interactive
from zoo.methods.roma.model import RomaModel


class IdealModel(Interactive, RomaModel):
    pass
