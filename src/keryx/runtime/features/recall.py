from keryx.runtime.context import Feature


class RecallFeature(Feature):
    pass
